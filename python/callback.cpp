#include "python/callback.h"

#include <algorithm>
#include <vector>

#include "core/deep_stack.h"

namespace crosswind {
namespace {

// A plug-in may use another connection, which calls its own plug-ins in turn.
thread_local std::vector<const Connection*> callers;

struct Caller {
  explicit Caller(const Connection* connection) { callers.push_back(connection); }
  Caller(const Caller&) = delete;
  ~Caller() { callers.pop_back(); }
};

std::string summary_of(nb::handle exception) {
  return nb::str(nb::module_::import_("crosswind.errors").attr("summary")(exception)).c_str();
}

void release(PyObject* object) {
  if (const nb::gil_scoped_acquire gil; gil.is_valid()) {
    Py_DECREF(object);
  }
}

}  // namespace

PythonFailure::PythonFailure(const std::string& culprit, nb::python_error raised)
    : Error(raised.matches(PyExc_Exception) ? ErrorKind::Plugin : ErrorKind::Cancelled,
            "{} failed: {}", culprit, summary_of(raised.value())),
      raised(std::move(raised)) {}

Callback::Callback(nb::handle plugin, const Connection& owner, std::string culprit)
    : weak_reference_(nb::weakref(plugin).release().ptr(), release),
      owner_(&owner),
      culprit_(std::move(culprit)) {}

bool Callback::is_called_by(const Connection& connection) {
  return std::ranges::count(callers, &connection) > 0;
}

void Callback::run(const std::function<void(nb::handle)>& work) const {
  run_on_own_stack([&] {
    const nb::gil_scoped_acquire gil;
    // An exception that is pending is a signal handler's, and waits for the statement to end.
    if (!gil.is_valid() || PyErr_Occurred() != nullptr) {
      throw Error(ErrorKind::Cancelled, "the statement was cancelled");
    }
    const Caller caller(owner_);
    try {
      work(nb::handle(weak_reference_.get())());
    } catch (nb::python_error& raised) {
      throw PythonFailure(culprit_, std::move(raised));
    }
  });
}

}  // namespace crosswind
