#include "sql/binder.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "plan/verify.h"
#include "sql/parser.h"

namespace crosswind::sql {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Operator names in prefix form.
std::string shape(const Node& node) {
  constexpr const char* kOperators[] = {"Scan", "Values",    "Shared", "Filter", "Map",  "",
                                        "",     "Aggregate", "Sort",   "Limit",  "Union"};
  constexpr const char* kJoins[] = {"Inner", "Left", "Full", "Semi", "Anti", "Mark", "Single"};
  const Join* join = node.as<Join>();
  std::string text = join ? kJoins[static_cast<size_t>(join->kind)] : kOperators[node.op.index()];
  for (const NodePtr& input : node.inputs) {
    text += " " + shape(*input);
  }
  return node.inputs.empty() ? text : "(" + text + ")";
}

template <class T>
const T& first(const Node& node) {
  return node.as<T>() ? *node.as<T>() : first<T>(*node.inputs.at(0));
}

class Binder : public testing::Test {
 protected:
  Binder() {
    create("create table t (id int primary key, price decimal(15,2), day date, name text)");
    create("create table u (id bigint, t int references t)");
  }

  // The binder never looks at a table's rows.
  const TableDefinition& create(const std::string& text) {
    const auto bound =
        bind_create_table(std::get<ast::CreateTable>(parse(text).at(0)), {text, tables_});
    return (tables_[bound.definition.name] = std::make_shared<Table>(Table{bound.definition}))
        ->definition;
  }

  BoundQuery bind(const std::string& text) {
    BoundQuery bound = bind_query(*std::get<ast::QueryPtr>(parse(text).at(0)), {text, tables_});
    verify_plan(bound.plan, PlanStage::Logical);
    return bound;
  }

  std::string shape_of(const std::string& text) { return shape(*bind(text).plan.root); }

  std::vector<std::string> columns_of(const std::string& text) {
    std::vector<std::string> columns;
    for (const ResultColumn& result : bind(text).plan.result) {
      columns.push_back(result.name + " " + result.column.type.to_string());
    }
    return columns;
  }

  std::string error_of(const std::string& text) {
    try {
      bind(text);
    } catch (const Error& error) {
      return error.what();
    }
    return "no error";
  }

  Snapshot tables_;
};

TEST_F(Binder, StacksTheClausesOfASelect) {
  EXPECT_EQ(
      shape_of("select distinct sum(price) + 1 from t, u where t.id = t group by t.id % 2 "
               "having count(*) > 1 order by 1 limit 3"),
      "(Limit (Sort (Aggregate (Map (Filter (Aggregate (Map (Filter (Inner Scan Scan)))))))))");
}

TEST_F(Binder, SubqueriesAreDependentJoins) {
  EXPECT_EQ(shape_of("select (select u.id from u where t = t.id) from t"),
            "(Single Scan (Filter Scan))");
  EXPECT_EQ(shape_of("select id from t where id not in (select t from u)"),
            "(Filter (Mark Scan Scan))");
  EXPECT_EQ(shape_of("select sum((select 1)), (select 2) from t"),
            "(Single (Aggregate (Single Scan (Map Values))) (Map Values))");
  EXPECT_EQ(shape_of("select t.id from t left join u on t.id in (select t from u)"),
            "(Left (Mark Scan Scan) Scan)");
}

TEST_F(Binder, ScansListOnlyTheColumnsNamed) {
  const Plan plan = bind("select day from t where exists (select 1 from u where price > 0)").plan;
  EXPECT_THAT(first<Scan>(*plan.root).columns, ElementsAre(testing::Field(&TableColumn::index, 1),
                                                           testing::Field(&TableColumn::index, 2)));
}

TEST_F(Binder, MergesIdenticalAccumulators) {
  const Plan plan = bind(
                        "select avg(price), sum(price), count(price), max(distinct id), max(id) "
                        "from t")
                        .plan;
  EXPECT_EQ(first<Aggregate>(*plan.root).outputs.size(), 3);
}

TEST_F(Binder, SharesOnlyUncorrelatedQueriesWithSeveralReaders) {
  EXPECT_EQ(shape_of("with w as (select id from t) select * from w"), "Scan");
  EXPECT_EQ(shape_of("with w as (select id from t) select * from w, w x"), "(Inner Shared Shared)");
  EXPECT_EQ(shape_of("select (with w as (select day) select w.day from w, w x) from t"),
            "(Single Scan (Inner (Map Values) (Map Values)))");
  EXPECT_TRUE(
      bind("with w as (select 1), x as (select 1 from w, w y) select 2").plan.shared.empty());
}

TEST_F(Binder, NamesAndTypesResults) {
  EXPECT_THAT(columns_of("select id as \"Key\", 1.50, 3000000000, null, day + interval '1 day', "
                         "round(price, 1), id::bigint, '1'::int, (select max(t) from u) from t"),
              ElementsAre("Key INTEGER", "?column? DECIMAL(3,2)", "?column? BIGINT",
                          "?column? VARCHAR", "?column? TIMESTAMP", "round DECIMAL(15,1)",
                          "id BIGINT", "int INTEGER", "max INTEGER"));
  EXPECT_THAT(columns_of("select null as a, 1 as b union select day, price from t"),
              ElementsAre("a DATE", "b DECIMAL(15,2)"));
  EXPECT_THAT(columns_of("select * from u full join (select id from t) s using (id)"),
              ElementsAre("id BIGINT", "t INTEGER"));
}

TEST_F(Binder, ReportsWhereSortKeysAreInTheResult) {
  EXPECT_THAT(bind("select id, day, id + 1 from t order by day, name, id + 1").order_by,
              ElementsAre(1, std::nullopt, 2));
}

TEST_F(Binder, ErrorsShowTheirPlaceAndTheNearestName) {
  EXPECT_EQ(error_of("select id,\n  prize from t"),
            "line 2, column 3: column \"prize\" does not exist; did you mean \"price\"?\n"
            "    prize from t\n"
            "    ^");
  EXPECT_THAT(error_of("select t.nmae from t"), HasSubstr("did you mean \"name\"?"));
  EXPECT_THAT(error_of("select lenght(name) from t"), HasSubstr("did you mean \"length\"?"));
  EXPECT_THAT(error_of("with totals as (select 1) select * from total"),
              HasSubstr("did you mean \"totals\"?"));
  EXPECT_THAT(error_of("select 1 + (day * 2) from t"), HasSubstr("column 17: cannot multiply"));
  EXPECT_THAT(error_of("select 1 from t where id"), HasSubstr("column 23: WHERE needs a BOOLEAN"));
}

TEST_F(Binder, RefusesWhatWouldGrowTooLarge) {
  std::string doubling = "id > 0";
  std::string tall = "name";
  for (int i = 0; i < 110; ++i) {
    doubling = fmt::format("({}) between false and true", doubling);
    tall = fmt::format("concat({}, {})", tall, fmt::join(std::vector(99, 1), ", "));
  }
  EXPECT_THAT(error_of("select " + doubling + " from t"), HasSubstr("an expression may have"));
  EXPECT_THAT(error_of("select " + tall + " from t"), HasSubstr("an expression may have"));

  std::string chain = "with w0 as (select 1)";
  std::string subqueries = "select 1";
  for (size_t i = 1; i <= kMaxPlanHeight; ++i) {
    chain += fmt::format(", w{} as (select * from w{})", i, i - 1);
    subqueries += ", (select 1)";
  }
  EXPECT_THAT(error_of(fmt::format("{} select * from w{}", chain, kMaxPlanHeight)),
              HasSubstr("nested too deeply"));
  EXPECT_THAT(error_of(subqueries), HasSubstr("the query is too large"));
}

TEST_F(Binder, ResolvesKeys) {
  const TableDefinition& table = create(
      "create table v (a int, b int, primary key (b, a), foreign key (b) references t) "
      "with (partition_rows = 7)");
  EXPECT_THAT(table.primary_key, ElementsAre(1, 0));
  EXPECT_TRUE(table.columns[0].not_null);
  EXPECT_THAT(table.foreign_keys.at(0).columns, ElementsAre(1));
  EXPECT_THAT(table.foreign_keys.at(0).referenced_columns, ElementsAre(0));
  EXPECT_EQ(table.partition_rows, 7);
}

TEST_F(Binder, ReadsBothFormsOfCopyOptions) {
  for (const std::string text :
       {"copy t from 'f' with (format CSV, delimiter '|', header, null 'NA')",
        "copy t from 'f' delimiter as '|' null 'NA' csv header"}) {
    const ImportFile file = bind_copy(std::get<ast::Copy>(parse(text).at(0)), {text, tables_});
    EXPECT_EQ(file.path, "f");
    EXPECT_EQ(file.format, ImportFile::Format::Csv);
    EXPECT_EQ(file.delimiter, '|');
    EXPECT_EQ(file.header, true);
    EXPECT_EQ(file.null_text, "NA");
  }
}

}  // namespace
}  // namespace crosswind::sql
