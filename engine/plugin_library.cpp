#include "engine/plugin_library.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <elf.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <mutex>
#include <sstream>

#include "core/error.h"
#include "engine/plugin.h"
#include "engine/session.h"
#include "functions/plugin_function.h"
#include "optimizer/estimate/memory.h"

namespace crosswind {
namespace {

namespace fs = std::filesystem;

// The system's loader would map a file that was cut short, and crash on the missing part.
bool is_whole(const std::string& library) {
  Elf64_Ehdr header{};
  std::memcpy(&header, library.data(), std::min(sizeof header, library.size()));
  return header.e_shoff + size_t{header.e_shnum} * header.e_shentsize <= library.size();
}

std::string read_library(const fs::path& file) {
  if (!fs::is_regular_file(file)) {
    throw Error(ErrorKind::Plugin, "there is no such file");
  }
  std::ifstream stream(file, std::ios::binary);
  if (!stream) {
    throw Error(ErrorKind::Plugin, "it cannot be read");
  }
  std::string magic(SELFMAG, '\0');
  if (!stream.read(magic.data(), SELFMAG) || magic != ELFMAG) {
    throw Error(
        ErrorKind::Plugin, "it is not a shared library{}",
        file.extension() == ".py" ? "; a Python file needs --plugin, or load() in Python" : "");
  }
  std::string bytes = magic + (std::ostringstream() << stream.rdbuf()).str();
  if (!is_whole(bytes)) {
    throw Error(ErrorKind::Plugin, "the file has been cut short");
  }
  return bytes;
}

void check_interface(const std::string& library) {
  constexpr std::string_view kLabel = CROSSWIND_INTERFACE_LABEL;
  const size_t label = library.find(std::string(kLabel) + "Crosswind");
  if (label == std::string::npos) {
    throw Error(ErrorKind::Plugin, "it has no entry point; define one with CROSSWIND_PLUGIN");
  }
  const std::string_view interface = library.c_str() + label + kLabel.size();
  if (interface != CROSSWIND_INTERFACE) {
    throw Error(ErrorKind::Plugin,
                "version mismatch: it was built for {}, and this is {}; build it again", interface,
                CROSSWIND_INTERFACE);
  }
}

std::string loader_error() {
  constexpr std::string_view kUndefined = "undefined symbol: ";
  std::string message = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc's is by thread.
  const size_t found = message.find(kUndefined);
  if (found == std::string::npos) {
    return message;
  }
  const char* symbol = message.c_str() + found + kUndefined.size();
  const std::unique_ptr<char, decltype(&std::free)> readable(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), &std::free);
  const std::string_view name = readable ? readable.get() : symbol;
  return fmt::format("it uses {}, which nothing defines{}", name,
                     name.starts_with("crosswind::")
                         ? "; link it to the engine, as crosswind_add_plugin in CMake does"
                         : "");
}

// The system's loader knows a library by its path, and would give the old code of one that has
// been rebuilt. So each version is opened under its own spelling: dir/x.so, dir/./x.so and so on.
void* open_version(const fs::path& file, size_t contents_hash) {
  struct Version {
    size_t contents_hash;
    void* handle;
  };
  static std::mutex mutex;
  static std::map<fs::path, std::vector<Version>> opened;
  const std::lock_guard lock(mutex);
  std::vector<Version>& versions = opened[file];
  if (!versions.empty() && versions.back().contents_hash == contents_hash) {
    return versions.back().handle;
  }
  fs::path folder = file.parent_path();
  for (size_t i = 0; i < versions.size(); ++i) {
    folder /= ".";
  }
  void* handle = dlopen((folder / file.filename()).c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (handle == nullptr) {
    throw Error(ErrorKind::Plugin, "{}", loader_error());
  }
  if (!versions.empty() && versions.back().handle == handle) {
    throw Error(ErrorKind::Plugin, "it was overwritten in place while loaded; start a new process");
  }
  versions.push_back({contents_hash, handle});
  return handle;
}

bool replaces_function(const Settings& before, const Settings& after) {
  const auto earlier = before.plugins(kPluginFunctions);
  return !std::ranges::equal(earlier, after.plugins(kPluginFunctions).first(earlier.size()), {},
                             &Settings::Plugin::strategy, &Settings::Plugin::strategy);
}

}  // namespace

void add_plugins(Session& session, const std::string& origin,
                 const std::function<void(Registry&)>& add) {
  const Settings before = session.settings;
  Registry::extend(session.settings, session.plugin_origins, origin, add);
  // What estimators have counted knows a function only by its name.
  if (replaces_function(before, session.settings)) {
    *session.planning_aids().estimation.memory = {};
  }
}

void load_library(Session& session, const fs::path& file) {
  const fs::path path = (fs::current_path() / file).lexically_normal();
  add_plugins(session, path, [&](Registry& registry) {
    const std::string bytes = read_library(path);
    check_interface(bytes);
    void* entry = dlsym(open_version(path, std::hash<std::string>()(bytes)), "crosswind_plugin");
    if (entry == nullptr) {
      throw Error(ErrorKind::Plugin, "it does not export its entry point, crosswind_plugin");
    }
    reinterpret_cast<void (*)(Registry&)>(entry)(registry);
  });
}

}  // namespace crosswind
