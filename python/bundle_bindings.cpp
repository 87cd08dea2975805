#include "python/bundle_bindings.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "engine/bundle.h"

namespace crosswind {

namespace nb = nanobind;

void bind_bundles(nb::module_& module) {
  nb::class_<BundledQuery>(module, "BundledQuery")
      .def(nb::init<std::string, std::string>())
      .def_ro("name", &BundledQuery::name)
      .def_ro("text", &BundledQuery::text)
      .def_ro("fingerprint", &BundledQuery::fingerprint);
  nb::class_<BundleOptions>(module, "BundleOptions").def(nb::init<bool, bool>());
  nb::class_<BundleScale>(module, "BundleScale")
      .def(nb::init<double, std::map<std::string, double>>());
  nb::class_<Bundle>(module, "Bundle")
      .def_static("parse", &Bundle::parse)
      .def_static("read", &Bundle::read)
      .def("json", &Bundle::json)
      .def("write", &Bundle::write)
      .def("is_anonymous", &Bundle::is_anonymous)
      .def("queries", &Bundle::queries);
}

}  // namespace crosswind
