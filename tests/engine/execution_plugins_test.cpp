// Functions, filter kinds and pruning rules at their edges. Those that work are in
// examples/plugins.
#include <gmock/gmock.h>

#include <algorithm>
#include <stdexcept>

#include "engine/crosswind.h"
#include "engine/registry.h"
#include "exec/steps/filter_kinds.h"
#include "functions/define_primitive.h"
#include "functions/plugin_function.h"
#include "plan/pruning.h"

namespace crosswind {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

int32_t twice(int32_t x) { return 2 * x; }
double halve(double x) { return x / 2; }
int32_t inverse(int32_t x) { return x != 0 ? 100 / x : throw std::domain_error("zero"); }
StringView doubled(StringArena& arena, StringView text) {
  return arena.keep(StringView(std::string(text.view()) + std::string(text.view())));
}

// It passes the keys below a bound, and throws at any over 1000.
struct Below : KeySet {
  explicit Below(int64_t bound) : bound(bound) {}
  void test(std::span<const int64_t> keys, bool* passes) const override {
    std::ranges::transform(keys, passes, [&](int64_t key) {
      return key <= 1000 ? key < bound : throw std::runtime_error("too large");
    });
  }
  size_t bytes() const override { return sizeof bound; }

  int64_t bound;
};

class ExecutionPlugins : public testing::Test {
 protected:
  ExecutionPlugins() {
    connection_.sql(
        "create table t with (partition_rows = 1000) as "
        "select i::int as i, 'text ' || i as s from generate_series(0, 2999) as g(i);"
        "create table u as select i * 5 as k from generate_series(1, 3) as g(i);"
        "set sip = 'bloom'");
  }

  void add(const std::function<void(Registry&)>& plugins) {
    connection_.add_plugins("test", plugins);
  }
  void add_function(const FunctionDefinition& function) {
    add([&](Registry& registry) { registry.add_function(function); });
  }
  std::string answer(std::string_view query) {
    return connection_.sql(query).rows().at(0).at(0).to_string();
  }
  void expect_failure(std::string_view query, const std::string& message) {
    EXPECT_THAT([&] { connection_.sql(query); }, ThrowsMessage<Error>(HasSubstr(message)));
  }

  Connection connection_{Database()};
};

TEST_F(ExecutionPlugins, FunctionsAddedTogetherAreOverloadsAndReplaceEarlierOnes) {
  add([](Registry& registry) {
    registry.add_function({"f", {kInteger}, kInteger, &primitive<twice>()});
    registry.add_function({"f", {kDouble}, kDouble, &primitive<halve>()});
    registry.add_function({"f", {kVarchar}, kVarchar, &primitive<doubled>()});
  });
  EXPECT_EQ(answer("select f(i) || ' ' || f(i + 0.5) || ' ' || f(s) from t where i = 2000"),
            "4000 1000.25 text 2000text 2000");
  add_function({"f", {kDouble}, kDouble, &primitive<halve>()});
  EXPECT_EQ(answer("select f(3)"), "1.5");
}

TEST_F(ExecutionPlugins, AFunctionThrowsOnlyForRowsThatReachIt) {
  add_function({"inverse", {kInteger}, kInteger, &primitive<inverse>()});
  EXPECT_EQ(answer("select count(*) from t where inverse(i) > 20 or i = 0"), "5");
  EXPECT_EQ(answer("select count(*) from t where inverse(i) > 20 or inverse(i + 1) > 99"), "5");
  expect_failure("select count(*) from t where inverse(i) > 20 or i = 1",
                 "function \"inverse\" failed: zero");
}

TEST_F(ExecutionPlugins, AFunctionMustKeepToItsTypes) {
  EXPECT_THAT([&] { add_function({"f", {kBigInt}, kInteger, &primitive<twice>()}); },
              ThrowsMessage<Error>(HasSubstr("C++ types are not those of f(BIGINT)")));
  add_function({"f", {kInteger}, kSmallInt, &primitive<twice>()});
  expect_failure("select f(i * 10) from t", "function \"f\" gave a value that is no SMALLINT");
}

TEST_F(ExecutionPlugins, AFilterKindMayNeitherDropItsKeysNorThrow) {
  const auto add_below = [&](int64_t bound) {
    add([=](Registry& registry) {
      registry.add(kDisabledFilters, "below", "", [=](const FilterKeys&, ValueSet& set) {
        set.custom = std::make_shared<Below>(bound);
      });
    });
  };
  constexpr std::string_view kJoin = "select count(*) from t, u where i = k";
  add_below(12);
  expect_failure(kJoin, "filter kind \"below\" rules out the key 15");
  add_below(16);
  EXPECT_EQ(answer(kJoin), "3");
  connection_.set("disabled_filters", "minmax");
  expect_failure(kJoin, "filter kind \"below\" failed: too large");
}

TEST_F(ExecutionPlugins, APruningRuleJudgesOnlyOpenPartitions) {
  add([](Registry& registry) {
    registry.add(kDisabledPruning, "undo", "", [](const PruningCase& asked) {
      std::ranges::replace(asked.verdicts, Verdict::SkippedByFilter, Verdict::Matching);
    });
  });
  EXPECT_EQ(answer("select count(*) from t where i < 10"), "10");
  add([](Registry& registry) {
    registry.add(kDisabledPruning, "undo", "",
                 [](const PruningCase&) { throw std::runtime_error("no"); });
  });
  expect_failure("select s from t where i < 10", "pruning rule \"undo\" failed: no");
  add([](Registry& registry) {
    registry.add(kDisabledPruning, "undo", "",
                 [](const PruningCase& asked) { asked.statistics(0, 999); });
  });
  expect_failure("select s from t where i < 10", "failed: the scan has no column with the id 999");
}

TEST_F(ExecutionPlugins, TheProfileSaysWhatWorkersDoWithout) {
  const Credentials credentials{.token = std::string(64, 's')};
  const Worker worker({.host = "127.0.0.1", .port = 0, .credentials = credentials});
  connection_.use_workers({{{"one", worker.address()}}, credentials});
  add([](Registry& registry) {
    registry.add_function({"twice", {kInteger}, kInteger, &primitive<twice>()});
    registry.add(kDisabledFilters, "none", "", [](const FilterKeys&, ValueSet&) {});
    registry.add(kDisabledPruning, "last", "", [](const PruningCase& asked) {
      asked.verdicts.back() = Verdict::SkippedByFilter;
    });
  });
  connection_.set("workers", "1");
  EXPECT_THAT(connection_.sql("select sum(twice(i)) from t").profile(),
              HasSubstr("a query that calls twice runs in this process"));
  constexpr std::string_view kLookUp = "select i from t where s || '!' = 'text 5!'";
  EXPECT_THAT(connection_.sql(kLookUp).profile(),
              AllOf(HasSubstr("skipped_by_last"), HasSubstr("do without filter kind")));
  connection_.set("pruning", "run");
  EXPECT_THAT(connection_.sql(kLookUp).profile(), HasSubstr("do without pruning rule"));
}

}  // namespace
}  // namespace crosswind
