// Plug-ins that break the rules. Those that keep them are in examples/plugins.
#include <gmock/gmock.h>

#include <stdexcept>

#include "engine/crosswind.h"
#include "optimizer/rewrite/rewrite_order.h"
#include "optimizer/rewrite/rewrites.h"
#include "optimizer/search.h"
#include "optimizer/sideways/join_filters.h"
#include "optimizer/sideways/placement.h"

namespace crosswind {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Plugins : public testing::Test {
 protected:
  Plugins() {
    connection.sql(
        "create table a (x integer); create table b (x integer);"
        "insert into a values (1), (2), (3); insert into b values (1)");
  }

  template <class Interface>
  void use(const StrategySetting<Interface>& kind, std::type_identity_t<Interface> implementation) {
    connection.add_plugins(
        "the test", [&](Registry& registry) { registry.add(kind, "mine", "", implementation); });
    if (kind.kind == Setting::Kind::Choice) {
      connection.set(kind.name, "mine");
    }
  }

  void expect_failure(const std::string& message) {
    EXPECT_THAT([&] { connection.sql("select * from a left join b on a.x = b.x"); },
                ThrowsMessage<Error>(HasSubstr(message)));
  }

  Database database;
  Connection connection{database};
};

TEST_F(Plugins, AnExceptionCarriesTheName) {
  use(kPlanner, [](SearchSpace&) -> BestPlans { throw std::runtime_error("no idea"); });
  expect_failure("planner \"mine\" failed: no idea");
}

TEST_F(Plugins, APlannerMayNotTurnAnOuterJoinRound) {
  use(kPlanner, [](SearchSpace& space) {
    return BestPlans{{space.graph.all(), {RelationSet::of(1), RelationSet::of(0)}}};
  });
  expect_failure("planner \"mine\" gave an illegal plan");
}

TEST_F(Plugins, ARewriteMayNotLoseAColumn) {
  use(rewrite::kDisabledRewrites,
      {[](rewrite::Context& context) { context.plan.root = context.plan.root->inputs.at(0); }});
  expect_failure("rewrite \"mine\" left an illegal plan");
}

TEST_F(Plugins, AFilterMayNotDropRowsThatAnOuterJoinKeeps) {
  use(kSip, [](Placement& placement) {
    const NodePtr& join = placement.joins().at(0);
    const NodePtr& scan = join->inputs[0];
    const ColumnId column = scan->as<Scan>()->columns[0].column.id;
    placement.add_join_filter(join, {.keys = {0}}, scan, {{.columns = {column}}});
  });
  expect_failure("sip \"mine\" failed: it placed an illegal filter");
}

TEST_F(Plugins, NorMayATransfer) {
  use(kSip, [](Placement& placement) {
    Transfer transfer = Placement::transfers_across(placement.joins().at(0)).at(0);
    std::swap(transfer.source, transfer.target);
    std::swap(transfer.source_columns, transfer.target_columns);
    placement.add_transfer(transfer);
  });
  expect_failure("sip \"mine\" failed: it placed an illegal transfer");
}

TEST_F(Plugins, AFailedLoadAddsNothing) {
  const auto add = [](Registry& registry) {
    registry.add(kSip, "mine", "", [](Placement&) {});
    throw std::runtime_error("halfway");
  };
  EXPECT_THAT([&] { connection.add_plugins("the test", add); },
              ThrowsMessage<Error>(HasSubstr("cannot load plug-in the test: halfway")));
  EXPECT_THROW(connection.set("sip", "mine"), Error);
}

}  // namespace
}  // namespace crosswind
