// The entry point of a shared library that LOAD 'libmine.so' adds to a connection.
//
//   CROSSWIND_PLUGIN(registry) {
//     registry.add(crosswind::kSip, "mine", "only the most selective filters", place_filters);
//   }
//
// A library has one. It runs once for each LOAD, and may add any number of strategies. Include the
// header of each kind that it adds: docs/plugins.md lists them.
#pragma once

#include <fmt/core.h>

#include <boost/version.hpp>
#include <string>

#include "engine/header_digest.h"  // The build writes it.
#include "engine/registry.h"

#if !defined(__GLIBCXX__) || !_GLIBCXX_USE_CXX11_ABI || defined(_GLIBCXX_DEBUG)
#error "A plug-in shares objects with the engine, so it needs libstdc++ with its default layouts."
#endif

#define CROSSWIND_QUOTE(text) #text
#define CROSSWIND_TEXT_OF(macro) CROSSWIND_QUOTE(macro)

// All that decides the layout of what the engine and a plug-in share. The loader finds it in the
// file's bytes, after the label, so none of a mismatched library's code ever runs.
#define CROSSWIND_INTERFACE_LABEL "Crosswind plug-in built for: "
#define CROSSWIND_INTERFACE                                                                        \
  "Crosswind " CROSSWIND_VERSION " (headers " CROSSWIND_HEADER_DIGEST ", Boost " BOOST_LIB_VERSION \
  ", fmt " CROSSWIND_TEXT_OF(FMT_VERSION) ")"

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is the name of a parameter.
#define CROSSWIND_PLUGIN(registry)                                                    \
  extern "C" [[gnu::visibility("default")]] const char crosswind_plugin_interface[] = \
      CROSSWIND_INTERFACE_LABEL CROSSWIND_INTERFACE;                                  \
  extern "C" [[gnu::visibility("default")]] void crosswind_plugin(::crosswind::Registry& registry)
// NOLINTEND(bugprone-macro-parentheses)
