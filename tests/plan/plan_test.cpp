#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "plan/explain.h"
#include "plan/properties.h"
#include "plan/verify.h"

namespace crosswind {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(ColumnSet, WorksBeyondItsInlineWords) {
  const ColumnSet a{1, 255, 256, 1000};
  const ColumnSet b{1, 256, 70'000};
  EXPECT_THAT((a | b).ids(), ElementsAre(1, 255, 256, 1000, 70'000));
  EXPECT_THAT((a & b).ids(), ElementsAre(1, 256));
  EXPECT_THAT((b - a).ids(), ElementsAre(70'000));
  EXPECT_EQ(a - ColumnSet({256, 1000}), ColumnSet({1, 255}));
  EXPECT_FALSE(a.contains_all(b));
  EXPECT_FALSE(a.intersects({70'000}));
  EXPECT_TRUE((b - b).empty());
  EXPECT_EQ(a.size(), 4);
}

// Scans of a table (id primary key, required not null, optional).
class Plans : public testing::Test {
 protected:
  struct Relation {
    NodePtr node;
    ColumnRef id;
    ColumnRef required;
    ColumnRef optional;
  };

  Relation scan() {
    const auto table = std::make_shared<Table>(
        Table{{"t",
               {{"id", kInteger, true}, {"required", kInteger, true}, {"optional", kInteger}},
               {0}}});
    Scan scan{table};
    for (size_t i = 0; i < 3; ++i) {
      scan.columns.push_back({plan_.names.add(table->definition.columns[i].name, kInteger), i});
    }
    return {make_node(scan), scan.columns[0].column, scan.columns[1].column,
            scan.columns[2].column};
  }

  static ExprPtr equal(ColumnRef a, ColumnRef b) {
    return make_compare(Comparison::Equal, make_column(a), make_column(b));
  }
  static ExprPtr is_one(ColumnRef a) {
    return make_compare(Comparison::Equal, make_column(a), make_constant(Value::of(kInteger, 1)));
  }
  NodePtr join(JoinKind kind, const ExprPtr& predicate) const {
    return make_node(Join{kind, {predicate}}, {a_.node, b_.node});
  }
  const Properties& properties(const NodePtr& node) { return analysis_.properties(node); }

  Plan plan_;
  PlanAnalysis analysis_{plan_};
  Relation a_ = scan();
  Relation b_ = scan();
};

TEST_F(Plans, NullRejectionFollowsThreeValuedLogic) {
  const ColumnSet padded{b_.id.id, b_.optional.id};
  const ExprPtr is_null = make_is_null(make_column(b_.id));
  EXPECT_TRUE(rejects_nulls(make_not(is_one(b_.id)), padded));
  EXPECT_TRUE(rejects_nulls(make_not(is_null), padded));
  EXPECT_TRUE(rejects_nulls(make_or({is_one(b_.id), is_one(b_.optional)}), padded));
  EXPECT_TRUE(rejects_nulls(make_and({is_one(b_.id), is_one(a_.id)}), padded));
  EXPECT_FALSE(rejects_nulls(is_null, padded));
  EXPECT_FALSE(rejects_nulls(make_or({is_one(b_.id), is_one(a_.id)}), padded));
  EXPECT_FALSE(rejects_nulls(make_not(make_and({is_one(b_.id), is_one(a_.id)})), padded));
  EXPECT_FALSE(rejects_nulls(make_coalesce({is_one(b_.id), is_one(a_.id)}), padded));
}

TEST_F(Plans, AJoinOnAKeyKeepsTheOtherKey) {
  const Properties& joined = properties(join(JoinKind::Inner, equal(a_.optional, b_.id)));
  EXPECT_TRUE(joined.unique_on({a_.id.id}));
  EXPECT_FALSE(joined.unique_on({b_.id.id}));
  EXPECT_TRUE(joined.closure({a_.optional.id}).contains(b_.required.id));
  EXPECT_TRUE(joined.not_null.contains(a_.optional.id));
}

TEST_F(Plans, PaddingBreaksEqualitiesAndConstants) {
  b_.node = make_node(Filter{{is_one(b_.optional)}}, {b_.node});
  EXPECT_TRUE(properties(b_.node).closure({}).contains(b_.optional.id));
  const Properties& joined = properties(join(JoinKind::Left, equal(a_.required, b_.required)));
  EXPECT_FALSE(joined.closure({}).contains(b_.optional.id));
  EXPECT_FALSE(joined.closure({b_.required.id}).contains(a_.required.id));
  EXPECT_FALSE(joined.not_null.contains(b_.id.id));
  EXPECT_FALSE(joined.unique_on({a_.id.id}));
  EXPECT_TRUE(joined.unique_on({a_.id.id, b_.id.id}));
}

TEST_F(Plans, ACorrelatedInputHasItsPropertiesOnlyPerOuterRow) {
  b_.node = make_node(Filter{{equal(b_.id, a_.required)}}, {b_.node});
  EXPECT_EQ(analysis_.free_columns(b_.node), ColumnSet{a_.required.id});
  EXPECT_TRUE(properties(b_.node).unique_on({}));
  const NodePtr joined = make_node(Join{}, {a_.node, b_.node});
  EXPECT_TRUE(analysis_.free_columns(joined).empty());
  EXPECT_FALSE(properties(joined).closure({}).contains(b_.id.id));
}

TEST_F(Plans, ASumOfNoRowsIsNull) {
  const ColumnRef sum = plan_.names.add("sum", kBigInt);
  Aggregate aggregate{.outputs = {{sum, Accumulator::Sum, make_column(a_.required)}}};
  EXPECT_FALSE(properties(make_node(aggregate, {a_.node})).not_null.contains(sum.id));
  aggregate.keys = {a_.optional};
  EXPECT_TRUE(properties(make_node(aggregate, {a_.node})).not_null.contains(sum.id));
}

TEST_F(Plans, VerificationNamesTheFault) {
  const auto expect_fault = [&](NodePtr root, PlanStage stage, const char* fault) {
    plan_.root = std::move(root);
    EXPECT_THAT([&] { verify_plan(plan_, stage); }, ThrowsMessage<InternalError>(HasSubstr(fault)));
  };
  const NodePtr semi = join(JoinKind::Semi, equal(a_.id, b_.id));
  expect_fault(make_node(Filter{{is_one(b_.id)}}, {semi}), PlanStage::Logical, "not visible");
  expect_fault(semi, PlanStage::Physical, "logical join");
  expect_fault(make_node(Join{}, {a_.node, a_.node}), PlanStage::Logical, "occurs twice");
  expect_fault(make_node(Map{{{a_.id, make_column(a_.required)}}}, {a_.node}), PlanStage::Logical,
               "made twice");
  expect_fault(make_node(Filter{{is_one({a_.id.id, kBigInt})}}, {a_.node}), PlanStage::Logical,
               "another type");

  const auto joined_by = [&](JoinAlgorithm algorithm, std::vector<JoinKey> keys) {
    return make_node(PhysicalJoin{.keys = std::move(keys), .algorithm = algorithm},
                     {a_.node, b_.node});
  };
  const JoinKey key{make_column(a_.required), make_column(b_.id)};
  expect_fault(joined_by(JoinAlgorithm::Hash, {}), PlanStage::Physical, "has no key");
  expect_fault(joined_by(JoinAlgorithm::NestedLoops, {key}), PlanStage::Physical, "has keys");
  expect_fault(joined_by(JoinAlgorithm::Merge, {{key.left, key.right, NullMatch::Always}}),
               PlanStage::Physical, "walk along");
  const auto group_join_by = [&](ColumnRef column) {
    return make_node(Aggregate{.keys = {column}, .algorithm = GroupingAlgorithm::GroupJoin},
                     {joined_by(JoinAlgorithm::Hash, {key})});
  };
  expect_fault(group_join_by(a_.id), PlanStage::Physical, "do not all follow");
  expect_fault(group_join_by(b_.required), PlanStage::Physical, "not known to be unique");
  plan_.root = group_join_by(a_.required);
  EXPECT_NO_THROW(verify_plan(plan_, PlanStage::Physical));
}

TEST_F(Plans, ExplainTellsNamesakesApartAndAddsTheProfile) {
  const PhysicalJoin join{.keys = {{make_column(a_.id), make_column(b_.id)}}};
  plan_.root = make_node(join, {a_.node, b_.node}, {42});
  plan_.result = {{"x", a_.id}};
  EXPECT_EQ(plan_to_text(plan_),
            "HashJoin kind=inner build=right estimated_rows=42\n"
            "│ keys: id = id#2\n"
            "├─Scan table=t\n"
            "│   columns: id, required, optional\n"
            "└─Scan table=t\n"
            "    columns: id#2, required#2, optional#2\n");

  ExecutionProfile profile{.pipelines = {{"push", {a_.node.get(), plan_.root.get()}}}};
  profile.operators[a_.node.get()] = {.rows = 7, .counters = {{"partitions_read", 1}}};
  const nlohmann::ordered_json json = plan_to_json(plan_, &profile);
  EXPECT_EQ(json["result"].dump(), R"(["x"])");
  EXPECT_EQ(json["root"]["inputs"][0]["rows"], 7);
  EXPECT_EQ(json["pipelines"][0]["operators"].dump(), "[1,0]");
  EXPECT_THAT(plan_to_text(plan_, &profile), HasSubstr("counters: partitions_read=1"));
}

}  // namespace
}  // namespace crosswind
