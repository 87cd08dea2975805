// Calls from the engine into a plug-in that is a Python object.
//
// The engine holds the object only weakly, and the Python connection strongly. So the collector
// sees the cycle that a plug-in makes by keeping its connection.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "engine/crosswind.h"

namespace crosswind {

namespace nb = nanobind;

// A plug-in that is ready to join a connection.
struct Addition {
  std::function<void(Registry&, const Connection& owner)> add;
};

// Carries what a plug-in raised through the engine. If that is no failure but an order to stop,
// such as KeyboardInterrupt, the kind is Cancelled.
class PythonFailure : public Error {
 public:
  PythonFailure(const std::string& culprit, nb::python_error raised);

  nb::python_error raised;
};

// Cheap to copy. It may be copied, called and destroyed on any thread, with or without the GIL.
class Callback {
 public:
  // Needs the GIL. `culprit` is what errors call the plug-in: planner "mine".
  Callback(nb::handle plugin, const Connection& owner, std::string culprit);

  // Runs work(plugin) with the GIL, on the thread's own stack. It must give no Python object.
  template <class Work>
  auto operator()(const Work& work) const {
    if constexpr (std::is_void_v<decltype(work(nb::handle()))>) {
      run(work);
    } else {
      std::optional<decltype(work(nb::handle()))> result;
      run([&](nb::handle plugin) { result.emplace(work(plugin)); });
      return std::move(*result);
    }
  }

  const std::string& culprit() const { return culprit_; }
  // Whether this thread is inside one of that connection's plug-ins.
  static bool is_called_by(const Connection& connection);

 private:
  void run(const std::function<void(nb::handle)>& work) const;

  std::shared_ptr<PyObject> weak_reference_;
  const Connection* owner_;
  std::string culprit_;
};

}  // namespace crosswind
