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
    "scan_cell=0.111,build=1.13,build_key_only=1.95,build_word=0.468,build_unsorted=1.84,build_"
    "slot=2.17,build_miss=32.2,build_slot_miss=1.84,bitmap_word=1.46,merge_build=4.46,exact_filter="
    "0.568,bloom_filter=3.13,filter_miss=3.5,probe=0.46,probe_hashed=3.77,probe_duplicates=2.67,"
    "probe_miss=4.14,merge_probe=3.71,match=0.254,residual=0.848,gather_word=0.138,output=0.442,"
    "materialize=1.79,materialize_word=1.86,sort=33.9,sort_word=2.68,group=0.525,group_cell=0.714,"
    "reduce_cell=0.181,group_string=34,group_direct=0.501,group_direct_miss=5.67,group_hashed=1.5,"
    "group_hashed_miss=25.9,group_join=0.526,group_join_cell=1.07";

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
    {"build_slot_miss", &CostConstants::build_slot_miss},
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
    throw Error(ErrorKind::Setting, "cost_constants has no constant \"{}\"{}", name,
                suggestion(name, names));
  }
  const std::string_view number = assignment.substr(std::min(equals + 1, assignment.size()));
  double& value = constants.*field->member;
  const auto [end, error] = std::from_chars(number.begin(), number.end(), value);
  if (error != std::errc{} || end != number.end() || !(value >= 0 && value <= 1e12)) {
    throw Error(ErrorKind::Setting,
                "in cost_constants, {} must be a number from 0 to 1e12, not \"{}\"", name, number);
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
  Setting setting = Setting::text("cost_constants",
                                  "The nanoseconds that the physical cost model counts, as "
                                  "`name=value,...`. Any that it leaves "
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
