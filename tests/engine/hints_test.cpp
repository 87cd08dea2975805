#include <gmock/gmock.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/crosswind.h"

namespace crosswind {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kChain = "select * from a, b, c where a.k = b.k and b.v = c.k";

// (probe build), with a letter for any algorithm but hashing.
std::string tree_of(const Json& node) {
  const std::string name = node["operator"];
  if (node["inputs"].empty()) {
    return node.value("alias", node.value("table", name));
  }
  if (!node.contains("build")) {
    return tree_of(node["inputs"][0]);
  }
  const size_t built = node["build"] == "left" ? 0 : 1;
  return fmt::format("{}({} {})", name == "HashJoin" ? "" : name.substr(0, 1),
                     tree_of(node["inputs"][1 - built]), tree_of(node["inputs"][built]));
}

void collect(const Json& node, const std::string& field, std::vector<Json>& found) {
  if (node.contains(field)) {
    found.push_back(node);
  }
  for (const Json& input : node["inputs"]) {
    collect(input, field, found);
  }
}

class Hints : public testing::Test {
 protected:
  Hints() {
    connection_.sql(R"(
        create table c (k integer primary key, v integer, s varchar);
        create table b (k integer primary key, v integer not null references c, s varchar);
        create table a (k integer not null references b, v integer, s varchar);
        insert into c select i, i, 'x' from generate_series(0, 9) as n(i);
        insert into b select i, i % 10, 'x' from generate_series(0, 99) as n(i);
        insert into a select i % 100, i, 'x' from generate_series(0, 999) as n(i))");
  }

  // Of a query with the hints before it, which must not change its answer.
  Json profile(const std::string& hints, const std::string& query) {
    const Result hinted = connection_.sql("/*+ " + hints + " */ " + query);
    EXPECT_EQ(rows_of(hinted), rows_of(connection_.sql(query))) << hints;
    return Json::parse(hinted.profile());
  }

  std::string tree(const std::string& hints, const std::string& query = kChain) {
    return tree_of(profile(hints, query)["plan"]["root"]);
  }

  // The operators that have the field, from the root down.
  std::vector<Json> having(const std::string& field, const std::string& hints,
                           const std::string& query = kChain) {
    std::vector<Json> found;
    collect(profile(hints, query)["plan"]["root"], field, found);
    return found;
  }

  std::string refusal(const std::string& hints, const std::string& query = kChain,
                      ErrorKind kind = ErrorKind::Directive) {
    try {
      connection_.sql("/*+ " + hints + " */ " + query);
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), kind) << error.what();
      return error.what();
    }
    return "obeyed";
  }

  std::vector<std::string> names(const std::string& query) {
    connection_.set("trace", "searches");
    std::vector<std::string> found;
    const Json traced = profile("", query);
    for (const Json& search : traced["optimizer"]["searches"]) {
      for (const Json& relation : search["relations"]) {
        found.push_back(relation["name"]);
      }
    }
    std::ranges::sort(found);
    return found;
  }

  static std::vector<std::string> rows_of(const Result& result) {
    std::vector<std::string> rows;
    for (const std::vector<Value>& row : result.rows()) {
      std::string& text = rows.emplace_back();
      std::ranges::for_each(row, [&](const Value& value) { text += value.to_string() + "|"; });
    }
    std::ranges::sort(rows);
    return rows;
  }

  Connection connection_{Database()};
};

TEST_F(Hints, AreObeyedByEveryPlannerWhateverTheSettingsPrefer) {
  for (const char* planner :
       {"bottomup", "topdown", "linearized", "greedy", "syntactic", "random"}) {
    for (const char* setting : {"search_budget = 0", "join_trees = left_deep",
                                "disabled_algorithms = 'hash_join,merge_join'"}) {
      connection_.sql(fmt::format("reset all; set planner = {}; set {}", planner, setting));
      EXPECT_EQ(tree("Leading(c (a b)) Build(a) Build(a b) HashJoin(a b) MergeJoin(a b c)"),
                "M(c (b a))");
      EXPECT_EQ(tree("Leading(a c b) Build(a) Build(b) HashJoin(a b c)"), "(N(c a) b)");
      EXPECT_THAT(tree("Build(b) Build(a) NestLoop(b c) HashJoin(a b c)"), "(N(c b) a)");
    }
  }
}

TEST_F(Hints, HaveSeveralSpellings) {
  const std::string rest = " Build(a) Build(c) HashJoin(a b) HashJoin(a b c)";
  for (const char* leading : {"Leading((a b) c)", "Leading(((a b) c))", "LEADING(A, B, \"c\")",
                              "leading(c (b a)),", "Leading(a b) */ /*+"}) {
    EXPECT_EQ(tree(leading + rest), "((b a) c)") << leading;
  }
  EXPECT_EQ(tree("Build(\"A b\") HashJoin(\"A b\" b)", "select * from a \"A b\" join b using (k)"),
            "(b A b)");
  EXPECT_EQ(connection_.sql("/*+++ a banner +++*/ select 1").rows().size(), 1);
}

TEST_F(Hints, StandAnywhereInAnyStatementThatHasAQuery) {
  const std::string hint = "/*+ NestedLoops(a b) */";
  const std::string join = " a.v from a, b where a.v = b.v";
  connection_.sql("create table t (v integer); create view inside as select " + hint + join +
                  "; create view before as " + hint + " select" + join);
  for (const std::string& statement :
       {"select " + hint + join, "select" + join + hint, "explain " + hint + " select" + join,
        "insert " + hint + " into t select" + join, "insert into t select " + hint + join,
        "create table u as select " + hint + join, std::string("select * from inside"),
        std::string("select * from before"), "select 1; " + hint + " select" + join,
        "with w as (select " + hint + join + ") select * from w, w x where w.v = x.v",
        "select 1 union select " + hint + join, "select " + hint + " 1 union select" + join,
        "update " + hint + " a set s = 'y' from b where a.v = b.v",
        "delete from a using b where a.v = b.v " + hint}) {
    EXPECT_EQ(Json::parse(connection_.sql(statement).profile())["optimizer"]["hints"],
              Json::array({"NestedLoops(a b)"}))
        << statement;
  }
  EXPECT_EQ(split_statements("select 1; /*+ Build(a) */ select 2").statements[1],
            "/*+ Build(a) */ select 2");
}

TEST_F(Hints, ComeFromTheSettingToo) {
  connection_.set("hints", "Leading(b c) Build(b) HashJoin(b c)");
  EXPECT_EQ(tree("Build(a) HashJoin(a b c)"), "((c b) a)");
  connection_.set("hints", " /*+ Leading(b c) */ Build(b) /*+ HashJoin(b c) */\n");
  EXPECT_EQ(tree("Build(a) HashJoin(a b c)"), "((c b) a)");
  connection_.set("hints", "Leading(b c)");
  EXPECT_EQ(connection_.sql("create view v as select * from a; select 1").rows().size(), 1);
  EXPECT_THROW(connection_.plan("select * from a"), Error);
  EXPECT_THAT(refusal("", "select * from b"), HasSubstr("in the setting hints, line 1, column 11"));
}

TEST_F(Hints, SetRows) {
  const auto joins = having("build", "Leading(a b c) Rows(a b #77) Rows(c *3)");
  EXPECT_EQ(joins.at(1)["estimated_rows"], 77);
  EXPECT_NEAR(joins.at(0)["estimated_rows"].get<double>(), 3 * 77, 10);
  EXPECT_EQ(having("build", "Rows(a 1) Rows(b 1) Rows(a b c 9)").at(0)["estimated_rows"], 9);
  EXPECT_EQ(having("table", "Rows(a 5)", "select * from a").at(0)["estimated_rows"], 5);
  const std::string grouped =
      "select * from b, (select k, max(v) from a group by k) s where b.k = s.k";
  EXPECT_THAT(profile("Rows(s 4321) Rows(a 98765)", grouped)["plan"].dump(),
              AllOf(HasSubstr("\"estimated_rows\":4321"), HasSubstr("\"estimated_rows\":98765")));
  connection_.set("pushdown", "always");
  EXPECT_EQ(
      having("build", "Rows(a b 4321)", "select b.s, count(*) from a join b using (k) group by 1")
          .at(0)["estimated_rows"],
      4321);
  EXPECT_THAT(refusal("Rows(a b 5)", grouped), HasSubstr("name it s"));
}

TEST_F(Hints, SetTheFiltersOfOneJoin) {
  const auto filtering = [&](const std::string& filters) {
    std::string trees;
    for (const Json& node : having("join_filters",
                                   "Leading(a b c) Build(b) Build(c) "
                                   "HashJoin(a b) HashJoin(a b c) " +
                                       filters)) {
      trees += node.contains("build") ? tree_of(node) : "";
    }
    return trees;
  };
  connection_.set("sip", "bloom");
  EXPECT_EQ(filtering("Filters(a b none)"), "((a b) c)");
  connection_.set("sip", "off");
  EXPECT_EQ(filtering("Filters(a b minmax)"), "(a b)");
  EXPECT_EQ(filtering("Filters(a b 'bloom')"), "(a b)");
  EXPECT_THAT(refusal("Filters(a b)"), HasSubstr("and then a strategy"));
  EXPECT_EQ(profile("Filters(a b transfer)", kChain)["plan"]["transfer"].size(), 2);
  EXPECT_THAT(refusal("Filters(a b blom)"), HasSubstr("did you mean \"bloom\""));
  EXPECT_THAT(refusal("Build(b) Filters(a b bloom)", "select * from a left join b using (v)"),
              HasSubstr("keeps the probing rows that have no match; build its other input"));
}

TEST_F(Hints, SetHowAGroupingIsDone) {
  const std::string query = "select b.k, count(*) from a, b where a.k = b.k group by b.k";
  EXPECT_EQ(having("algorithm", "StreamingAggregate()", query).at(0)["algorithm"],
            "streaming_aggregate");
  EXPECT_EQ(having("algorithm", "GroupJoin(a b)", query).at(0)["algorithm"], "group_join");
  EXPECT_TRUE(having("algorithm", "HashAggregate(b)", "select v from b group by v").empty());
  EXPECT_THAT(refusal("GroupJoin(a)", "select v from a group by v"), HasSubstr("GroupJoin(a)"));
  EXPECT_THAT(refusal("HashAggregate(a)"), HasSubstr("no GROUP BY"));
}

TEST_F(Hints, NameEveryRelationOnce) {
  EXPECT_THAT(names("select * from (select a.v from a, b where a.v = b.v) s, a where s.v = a.k"),
              ElementsAre("a", "a#2", "b"));
  EXPECT_THAT(names("select * from (values (1), (2)) v(k), (select distinct a.k from a, b where "
                    "a.v = b.v) s where v.k = s.k and s.k in (select max(v) from c group by s)"),
              ElementsAre("a", "b", "c+", "s", "v"));
  EXPECT_THAT(names("select (select max(v) from b where b.k < c.v) from c"),
              ElementsAre("b", "b+1", "c~1", "c~2+"));
}

TEST_F(Hints, MeanTheNearestItemOfAName) {
  const std::string query =
      "select * from (select {} a.v from a, b where a.v = b.v) s, a "
      "where s.v = a.k";
  const auto with = [&](const char* inner) { return fmt::format(fmt::runtime(query), inner); };
  const std::string outer = "Build(a) HashJoin(s a) ";
  EXPECT_EQ(tree(outer, with("/*+ Build(a) NestLoop(a b) */")), "(N(b a) a)");
  EXPECT_EQ(tree(outer + "Build(s.a) NestLoop(a#2 b)", with("")), "(N(b a) a)");
}

TEST_F(Hints, NameTheReadersOfAWithQuery) {
  EXPECT_EQ(tree("Leading(x y) Build(x) NestLoop(x y)",
                 "with w as (select k from c) select * from w x, w y where x.k = y.k"),
            "N(SharedScan SharedScan)");
}

TEST_F(Hints, AreNotDefeatedByRewrites) {
  const std::string needless = "select a.v from a, b where a.k = b.k";
  EXPECT_EQ(tree("", needless), "a");
  EXPECT_EQ(tree("Build(a) HashJoin(a b)", needless), "(b a)");
  EXPECT_THAT(profile("Build(a)", needless)["optimizer"]["fallbacks"].dump(),
              HasSubstr("remove_needless_joins was skipped"));
  EXPECT_EQ(tree("Leading(b c a) Build(b) Build(a) HashJoin(b c) HashJoin(a b c)",
                 "select c.k, c.s, sum(a.v) from a, b, c where a.k = b.k and b.v = c.k "
                 "group by c.k, c.s"),
            "((c b) a)");
  EXPECT_EQ(tree("Build(s)", "select * from c, (select max(v) from a) s"), "N(c a)");
}

TEST_F(Hints, AreRefusedWithTheReason) {
  EXPECT_THAT(refusal("Leading(b c)",
                      "select * from a left join b using (k), c where "
                      "coalesce(b.v, 0) = c.k"),
              AllOf(HasSubstr("Leading(b c)"),
                    HasSubstr("would change the answer of the left join of a with b")));
  EXPECT_THAT(refusal("Build(a)", "select v in (select v from b) from a"),
              HasSubstr("mark join of a with b can build only its subquery"));
  EXPECT_THAT(refusal("HashJoin(a c)"), HasSubstr("a key to hash on"));
  EXPECT_THAT(refusal("MergeJoin(b c)", "select * from b join c using (s)"),
              HasSubstr("a key to merge on"));
  EXPECT_THAT(refusal("HashJoin(a b c)", "select * from a, b, c where a.k < b.k and b.k < c.k"),
              HasSubstr("in no legal order"));
  EXPECT_THAT(refusal("Leading(a b)", "select * from a, (select distinct b.v from b, c) s"),
              AllOf(HasSubstr("different query blocks"), HasSubstr("by the name s")));
  EXPECT_THAT(refusal("Leading(a b)", "select k from a union select k from b"),
              HasSubstr("different query blocks"));
  EXPECT_THAT(refusal("Build(a b c)"), HasSubstr("no join has that as one of its two inputs"));
  EXPECT_THAT(refusal("", "with w as (select /*+ Build(a) */ 1 from a, b) select 1"),
              HasSubstr("nothing reads it"));
  EXPECT_THAT(refusal("Build(a)", "drop table a"), HasSubstr("belongs to no query"));
}

TEST_F(Hints, MayNotContradictEachOther) {
  for (const char* hints : {"Leading(a b) Leading(b c)", "Leading(a b) Build(a) Build(b)",
                            "HashJoin(a b) MergeJoin(b a)", "Rows(a 1) Rows(a 2)",
                            "Filters(a b none) Filters(a b bloom)"}) {
    EXPECT_THAT(refusal(hints), HasSubstr("it contradicts")) << hints;
  }
  EXPECT_EQ(refusal("Rows(a 1) Rows(a 1) Leading(a b) Leading(b a c)"), "obeyed");
}

TEST_F(Hints, WithMistakesShowThePlace) {
  EXPECT_THAT(refusal("Leadng(a b)"),
              AllOf(HasSubstr("line 1, column 5"), HasSubstr("did you mean \"leading\"")));
  EXPECT_THAT(refusal("Build(item)", "select * from a items, b"),
              AllOf(HasSubstr("column 11"), HasSubstr("did you mean \"items\"")));
  EXPECT_THAT(refusal("Build(a)", "select * from a x, b"), HasSubstr("by its alias, x"));
  EXPECT_THAT(refusal("Leading(a b a)"), HasSubstr("names a twice"));
  for (const char* hints : {"Leading(a b", "Leading(a)", "Leading(a () b)", "Rows(a)", "Rows(a -1)",
                            "Rows(a 1e999)", "Build()", "Build((a))", "Build(a) 1"}) {
    EXPECT_THAT(refusal(hints, kChain, ErrorKind::Syntax), HasSubstr("expected")) << hints;
  }
  EXPECT_THAT(refusal("Rows(a b +10)", kChain, ErrorKind::Syntax), HasSubstr("a number of rows"));
  EXPECT_THAT(refusal("Leading" + std::string(100'000, '('), kChain, ErrorKind::Unsupported),
              HasSubstr("nested too deeply"));
}

}  // namespace
}  // namespace crosswind
