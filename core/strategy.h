// Strategies: the named ways to do one job, and the setting that picks among them.
//
//   const auto kSip = StrategySetting<Place>::one_of("sip", "Sideways information passing.",
//                                                    {{"bloom", "keys filter scans", bloom}, ...});
//   kSip.chosen(settings)(placement);
//
// The built-in ones are that table. A plug-in adds a row of the same type to one connection's
// Settings, which every layer has at hand, so nothing is global and nothing else needs to know.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/settings.h"

namespace crosswind {

// The base of what the engine throws through a strategy in order to leave it.
struct Unwinding {};

// To be called in a handler. Throws what was caught as an Error(Plugin) that names the culprit,
// unless it is no fault of that one, such as a cancellation.
[[noreturn]] void blame(std::string_view culprit);

template <class Interface>
struct Strategy {
  bool is_plugin() const { return !culprit.empty(); }

  // Runs work that is this strategy's, so that a plug-in's failure carries its name.
  template <class Work>
  decltype(auto) answering_for(const Work& work) const {
    try {
      return work();
    } catch (...) {
      if (!is_plugin()) {
        throw;
      }
      blame(culprit);
    }
  }

  template <class... Arguments>
  decltype(auto) operator()(Arguments&&... arguments) const {
    return answering_for([&] { return implementation(std::forward<Arguments>(arguments)...); });
  }

  std::string name;
  std::string description;
  Interface implementation;
  std::string culprit;  // Of a plug-in, as errors call it: planner "mine".
};

template <class Interface>
class StrategySetting : public Setting {
 public:
  using Table = std::vector<Strategy<Interface>>;

  // Its value is one of them, by default the first. The help goes on to describe each.
  static StrategySetting one_of(const std::string& name, std::string help, Table built_in) {
    for (const Strategy<Interface>& strategy : built_in) {
      help += " " + strategy.name + ": " + strategy.description + ".";
    }
    Setting setting = choice(name, names_in(built_in), std::move(help));
    return {std::move(setting), name, std::move(built_in)};
  }

  // All of them apply, but for those that it lists. `kind` is what one is called in errors.
  static StrategySetting all_but(std::string name, std::string kind, std::string help,
                                 Table built_in) {
    Setting setting = names_of(std::move(name), names_in(built_in), std::move(help));
    return {std::move(setting), std::move(kind), std::move(built_in)};
  }

  // These point into the table or the settings.
  const Strategy<Interface>& chosen(const Settings& settings) const {
    return at(settings.number(*this), settings);
  }
  std::vector<const Strategy<Interface>*> all(const Settings& settings) const {
    std::vector<const Strategy<Interface>*> found;
    for (size_t i = 0; i < built_in_.size() + settings.plugins(*this).size(); ++i) {
      found.push_back(&at(i, settings));
    }
    return found;
  }
  std::vector<const Strategy<Interface>*> enabled(const Settings& settings) const {
    std::vector<const Strategy<Interface>*> found = all(settings);
    std::erase_if(found, [&](const auto* one) { return settings.lists(*this, one->name); });
    return found;
  }

  // Makes the plug-in's name a value of this setting. See Settings::add_plugin().
  void add(Settings& settings, Strategy<Interface> plugin) const {
    plugin.culprit = noun_ + " \"" + plugin.name + '"';
    const auto shared = std::make_shared<const Strategy<Interface>>(std::move(plugin));
    settings.add_plugin(*this, {shared->name, shared->description, shared});
  }

 private:
  StrategySetting(Setting setting, std::string noun, Table built_in)
      : Setting(std::move(setting)), noun_(std::move(noun)), built_in_(std::move(built_in)) {}

  static std::vector<std::string> names_in(const Table& table) {
    std::vector<std::string> names;
    for (const Strategy<Interface>& strategy : table) {
      names.push_back(strategy.name);
    }
    return names;
  }

  const Strategy<Interface>& at(size_t position, const Settings& settings) const {
    return position < built_in_.size()
               ? built_in_[position]
               : *static_cast<const Strategy<Interface>*>(
                     settings.plugins(*this)[position - built_in_.size()].strategy.get());
  }

  std::string noun_;
  Table built_in_;
};

}  // namespace crosswind
