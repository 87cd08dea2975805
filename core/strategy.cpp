#include "core/strategy.h"

#include "core/error.h"

namespace crosswind {

void blame(std::string_view culprit) {
  try {
    throw;
  } catch (const Unwinding&) {
    throw;
  } catch (const std::exception& failure) {
    const auto* error = dynamic_cast<const Error*>(&failure);
    if (error != nullptr &&
        (error->kind() == ErrorKind::Cancelled || error->kind() == ErrorKind::OutOfMemory ||
         error->kind() == ErrorKind::Plugin)) {
      throw;
    }
    throw Error(ErrorKind::Plugin, "{} failed: {}", culprit, failure.what());
  } catch (...) {
    throw Error(ErrorKind::Plugin, "{} threw something that is not a std::exception", culprit);
  }
}

}  // namespace crosswind
