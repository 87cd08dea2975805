#include "optimizer/cost/cost_constants.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <ranges>

#include "core/error.h"

namespace crosswind {
namespace {

// What `crosswind calibrate` printed on the machine of docs/performance.md.
constexpr std::string_view kCalibrated =
    "scan_cell=0.3,build=2.5,build_key_only=1.5,build_word=1,build_unsorted=2.5,build_slot=14,build_miss=7,bitmap_word=1.5,merge_build=3,exact_filter=0.5,bloom_filter=1.5,filter_miss=3.5,probe=1.5,probe_hashed=3,probe_duplicates=3,probe_miss=7,merge_probe=3.5,match=1,residual=2,gather_word=0.4,output=0.5,materialize=2,materialize_word=1,sort=25,sort_word=3,group=1,group_cell=0.7,reduce_cell=0.15,group_string=5,group_direct=0.7,group_direct_miss=3.5,group_hashed=3,group_hashed_miss=14,group_join=1,group_join_cell=1";

struct Field {
  std::string_view name;
  double CostConstants::* member;
};

constexpr Field kFields[] = {
    {"scan_cell", &CostConstants::scan_cell},
    {"build", &CostConstants::build},
    {"build_key_only", &CostConstants::build_key_only},
    {"build_word", &CostConstants::build_word},
    {"build_unsorted", &CostConstants::build_unsorted},
    {"build_slot", &CostConstants::build_slot},
    {"build_miss", &CostConstants::build_miss},
    {"bitmap_word", &CostConstants::bitmap_word},
    {"merge_build", &CostConstants::merge_build},
    {"exact_filter", &CostConstants::exact_filter},
    {"bloom_filter", &CostConstants::bloom_filter},
    {"filter_miss", &CostConstants::filter_miss},
    {"probe", &CostConstants::probe},
    {"probe_hashed", &CostConstants::probe_hashed},
    {"probe_duplicates", &CostConstants::probe_duplicates},
    {"probe_miss", &CostConstants::probe_miss},
    {"merge_probe", &CostConstants::merge_probe},
    {"match", &CostConstants::match},
    {"residual", &CostConstants::residual},
    {"gather_word", &CostConstants::gather_word},
    {"output", &CostConstants::output},
    {"materialize", &CostConstants::materialize},
    {"materialize_word", &CostConstants::materialize_word},
    {"sort", &CostConstants::sort},
    {"sort_word", &CostConstants::sort_word},
    {"group", &CostConstants::group},
    {"group_cell", &CostConstants::group_cell},
    {"reduce_cell", &CostConstants::reduce_cell},
    {"group_string", &CostConstants::group_string},
    {"group_direct", &CostConstants::group_direct},
    {"group_direct_miss", &CostConstants::group_direct_miss},
    {"group_hashed", &CostConstants::group_hashed},
    {"group_hashed_miss", &CostConstants::group_hashed_miss},
    {"group_join", &CostConstants::group_join},
    {"group_join_cell", &CostConstants::group_join_cell},
};
static_assert(std::size(kFields) * sizeof(double) == sizeof(CostConstants));

void assign(std::string_view assignment, CostConstants& constants) {
  const size_t equals = std::min(assignment.find('='), assignment.size());
  const std::string_view name = assignment.substr(0, equals);
  const Field* field = std::ranges::find(kFields, name, &Field::name);
  if (field == std::end(kFields)) {
    std::vector<std::string> names;
    for (const Field& known : kFields) {
      names.emplace_back(known.name);
    }
    throw Error(ErrorKind::Setting, "cost_constants has no constant \"{}\"{}", name, suggestion(name, names));
  }
  const std::string_view number = assignment.substr(std::min(equals + 1, assignment.size()));
  double& value = constants.*field->member;
  const auto [end, error] = std::from_chars(number.begin(), number.end(), value);
  if (error != std::errc{} || end != number.end() || !(value >= 0 && value <= 1e12)) {
    throw Error(ErrorKind::Setting, "in cost_constants, {} must be a number from 0 to 1e12, not \"{}\"", name, number);
  }
}

CostConstants with_assignments(CostConstants constants, std::string text) {
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n'; });
  for (const auto assignment : std::views::split(text, ',')) {
    assign({assignment.begin(), assignment.end()}, constants);
  }
  return constants;
}

Setting declaration() {
  Setting setting = Setting::text(
      "cost_constants",
      "The nanoseconds that the physical cost model counts, as `name=value,...`. Any that it leaves "
      "out keep their default. `crosswind calibrate` measures them.");
  setting.initial.text = kCalibrated;
  return setting;
}

}  // namespace

const Setting kCostConstants = declaration();

CostConstants CostConstants::of(const Settings& settings) {
  static const CostConstants kDefaults = with_assignments({}, std::string(kCalibrated));
  const std::string& text = settings.text(kCostConstants);
  return text == kCalibrated ? kDefaults : with_assignments(kDefaults, text);
}

}  // namespace crosswind
