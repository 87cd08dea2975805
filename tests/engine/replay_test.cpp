#include <fmt/format.h>

#include <cmath>
#include <fstream>

#include "engine/registry.h"
#include "engine/replay/checksums.h"
#include "functions/define_primitive.h"
#include "functions/plugin_function.h"
#include "tests/cluster/local_workers.h"
#include "tests/engine/replay_fixture.h"

namespace crosswind {
namespace {

using nlohmann::json;
using testing::HasSubstr;

int32_t negated(int32_t x) { return -x; }

class Replay : public Shop {
 protected:
  std::string refusal_of_plan(const std::string& plan) {
    return refusal_of([&] { connection_.run(plan); });
  }

  std::string refusal_after(const std::string& change, const std::string& query) {
    const std::string plan = connection_.plan(query);
    EXPECT_EQ(connection_.run(plan).rows(), rows_of(query));
    connection_.sql(change);
    return refusal_of_plan(plan);
  }

  // Checks the answer against a fresh run, and gives the fallbacks.
  std::string adaptations(const std::string& plan, const std::string& query) {
    const Result result = connection_.run(plan);
    EXPECT_EQ(result.rows(), rows_of(query)) << query;
    return fallbacks_of(result);
  }

  std::string adaptations_after(const std::string& change, const std::string& query) {
    const std::string plan = connection_.plan(query);
    const Rows before = rows_of(query);
    connection_.sql(change);
    EXPECT_NE(rows_of(query), before) << change;
    return adaptations(plan, query);
  }

  static json& first_join(json& shown) {
    return shown.contains("build") ? shown : first_join(shown.at("inputs").at(0));
  }

  static json with_first_join_flipped(json plan) {
    json& build = first_join(plan["root"])["build"];
    build = build == "left" ? "right" : "left";
    return plan;
  }
};

TEST_F(Replay, RunsTheSamePlanWhateverTheSettingsAre) {
  connection_.sql("set planner = syntactic; set sip = bloom");
  const std::string plan = connection_.plan(kTakings);
  connection_.sql("set planner = topdown; set sip = off");
  for (const char* executor : {"push", "pull", "jit"}) {
    connection_.set("executor", executor);
    const Result result = connection_.run(plan);
    EXPECT_EQ(result.rows(), rows_of(kTakings));
    EXPECT_EQ(result.names(), connection_.sql(kTakings).names());
    EXPECT_EQ(plan_fingerprint(result.profile()), plan_fingerprint(plan));
    EXPECT_EQ(fallbacks_of(result), "[]");
  }
}

TEST_F(Replay, EveryValueSurvives) {
  const std::string query =
      "select 'nan'::double, '-0.0'::double, '-inf'::real, 0.1::real, 5e-324::double, $1, $2, "
      "-99999999999999999999999999999999999999, interval '-1 month 2 days -3 seconds', "
      "date '0001-01-01', time '24:00', null::decimal(7, 2), true, '' limit 9223372036854775807";
  const Value parameters[] = {Value::text(std::string("\xff\0\xed\xa0\x80'", 6)),
                              Value::real(-std::nan("7"))};
  EXPECT_EQ(connection_.run(connection_.plan(query, parameters)).rows(),
            connection_.sql(query, parameters).rows());
}

// Written by the first release of the format. It must never be made again.
TEST_F(Replay, PlansOfVersionOneStillRun) {
  std::ifstream file(SOURCE_DIR "/tests/engine/saved_plans_v1.jsonl");
  connection_.sql("create view dear as select * from sale where price > 30");
  size_t count = 0;
  for (std::string plan; std::getline(file, plan); ++count) {
    adaptations(plan, json::parse(plan)["replay"]["query"]);
  }
  EXPECT_EQ(count, 4);
}

TEST_F(Replay, AChangedSchemaIsRefused) {
  const auto after_redefining = [&](const std::string& columns, const std::string& query) {
    connection_.sql(
        "create or replace table t (a integer primary key, b integer not null unique, "
        "c integer not null references item)");
    return refusal_after(fmt::format("create or replace table t ({})", columns), query);
  };
  EXPECT_THAT(after_redefining("a varchar primary key, b int, c int", "select a from t"),
              HasSubstr(R"(column "a" of table "t" is INTEGER, but that is now VARCHAR)"));
  EXPECT_THAT(after_redefining("b int, a int primary key, c int", "select a from t"),
              HasSubstr("list of columns"));
  EXPECT_THAT(after_redefining("a int primary key, b int unique, c int", "select b is null from t"),
              HasSubstr(R"(NOT NULL on column "b")"));
  EXPECT_THAT(after_redefining("a int not null, b int unique, c int", "select distinct a from t"),
              HasSubstr("primary key"));
  EXPECT_THAT(after_redefining("a int primary key, b int not null, c int", "select b from t"),
              HasSubstr("unique key"));
  // The join is rewritten away.
  EXPECT_THAT(after_redefining("a int primary key, b int unique, c int not null",
                               "select a from t join item on c = id"),
              HasSubstr("foreign key"));
  EXPECT_THAT(refusal_after("drop table t", "select a from t"), HasSubstr("does not exist"));
}

TEST_F(Replay, ATableThatRewritesRemovedStillCounts) {
  const std::string query = "select price from sale left join item on id = item order by 1";
  EXPECT_EQ(json::parse(connection_.plan(query))["relations"].size(), 1);
  EXPECT_THAT(
      refusal_after("drop table item cascade; create table item (id int, name text)", query),
      HasSubstr(R"(table "item")"));
}

TEST_F(Replay, ANewKeyOrNewRowsDoNoHarm) {
  connection_.sql("create table t (a integer)");
  EXPECT_EQ(adaptations_after("create or replace table t (a integer primary key); "
                              "insert into t values (1), (2)",
                              "select a from t order by a"),
            "[]");
}

TEST_F(Replay, NamesMustMeanWhatTheyDid) {
  connection_.sql("create view v as select id from item where id < 3; create view w as table v");
  EXPECT_THAT(refusal_after("create or replace view v as select id from item where id < 4",
                            "select * from w order by 1"),
              HasSubstr(R"(view "v")"));
  EXPECT_THAT(refusal_after("create temp table item as select 1 as id", "select id from item"),
              HasSubstr("is (item), but that is now (pg_temp.item)"));
}

TEST_F(Replay, TheClockAndSystemTablesMustNotHaveMoved) {
  EXPECT_THAT(refusal_of_plan(connection_.plan("values (now())")), HasSubstr("clock's now"));
  EXPECT_THAT(connection_.plan("select age(date '2000-01-01')"), HasSubstr("clock's current_date"));
  EXPECT_THAT(
      refusal_after("create table t (a int)", "select count(*) from information_schema.tables"),
      HasSubstr("content of information_schema.tables"));
}

TEST_F(Replay, AReplacedFunctionMustKeepThePromisesOfTheOld) {
  const auto define = [&](decltype(FunctionDefinition::body) body, bool never_fails) {
    connection_.add_plugins("test", [&](Registry& registry) {
      registry.add_function({.name = "f",
                             .parameters = {kInteger},
                             .result = kInteger,
                             .body = body,
                             .never_fails = never_fails});
    });
  };
  const std::string query = "select count(*) from item where f(id) is null";
  define(&primitive<negated>(), true);
  const std::string plan = connection_.plan(query);
  define(&primitive<negated>(), false);
  EXPECT_THAT(refusal_of_plan(plan), HasSubstr("f(INTEGER) is declared never to fail"));
  define([](Chunk arguments) { return std::move(arguments.columns[0]); }, true);
  EXPECT_THAT(refusal_of_plan(plan), HasSubstr("f(INTEGER) is NULL only for NULL"));
  const std::string cautious = connection_.plan(query);
  define(&primitive<negated>(), true);
  EXPECT_EQ(adaptations(cautious, query), "[]");
}

TEST_F(Replay, FilesAreReadAgain) {
  const std::string write = fmt::format("to '{}' (format csv, header)", folder_.string());
  const std::string query = fmt::format(
      "select * from read_csv('{0}') x, read_csv('{0}', all_varchar => true) y", folder_.string());
  connection_.sql("copy (select 1 as a) " + write);
  EXPECT_EQ(adaptations_after("copy (select 2 as a) " + write, query), "[]");
  EXPECT_THAT(refusal_after("copy (select 'x' as a) " + write, query), HasSubstr("now VARCHAR"));
}

TEST_F(Replay, PartitionsArePrunedAgain) {
  const std::string query = "select price from sale where price between 20 and 22 order by 1";
  const std::string plan = connection_.plan(query);
  EXPECT_THAT(plan, HasSubstr(R"("partitions":["2"])"));
  adaptations_after("insert into sale values (1, 21)", query);
  EXPECT_THAT(connection_.run(plan).profile(), HasSubstr(R"("partitions":["2","8"])"));
  adaptations_after("delete from sale where price < 60", "select price from sale limit 2");
  adaptations_after("truncate sale", "select price from sale where price > 0");
}

TEST_F(Replay, AnswersFromMetadataAreFoundAgain) {
  const std::string query = "select count(*), min(price), max(price) from sale";
  EXPECT_THAT(adaptations_after("insert into sale values (1, 99), (1, 70)", query),
              HasSubstr("is new"));
  EXPECT_THAT(adaptations_after("delete from sale where price = 99", query), HasSubstr("scanned"));
  EXPECT_THAT(adaptations_after("insert into item values (11, 'new')",
                                "select name from item where id = (select max(id) from item)"),
              HasSubstr("is new"));
}

TEST_F(Replay, ExchangesFollowTheWorkersAndTheSegmentation) {
  const LocalWorkers local(3);
  connection_.use_workers(local.cluster);
  const std::string query = "select item, sum(price) from sale group by 1 order by 1";
  const auto segment_by = [&](const char* key) {
    connection_.sql(
        fmt::format("create or replace table sale segmented by hash({}) as table sale", key));
  };
  segment_by("item");
  std::vector<std::string> plans;
  for (const char* workers : {"0", "2", "3"}) {
    connection_.set("workers", workers);
    plans.push_back(connection_.plan(query));
  }
  EXPECT_THAT(adaptations(plans[0], query), HasSubstr("workers = 0, and runs on 3"));
  EXPECT_THAT(adaptations(plans[1], query), HasSubstr("workers = 2, and runs on 3"));
  EXPECT_EQ(adaptations(plans[2], query), "[]");
  segment_by("price");
  EXPECT_THAT(adaptations(plans[2], query), HasSubstr("now by (price)"));
  EXPECT_THAT(adaptations(with_first_join_flipped(json::parse(connection_.plan(kTakings))).dump(),
                          kTakings),
              HasSubstr("operators have changed"));
  connection_.set("workers", "0");
  EXPECT_THAT(adaptations(plans[2], query), HasSubstr("runs on 0"));
}

TEST_F(Replay, BuildSidesAndEstimatesCanBeEdited) {
  connection_.sql("set sip = bloom");
  json plan = with_first_join_flipped(json::parse(connection_.plan(kTakings)));
  first_join(plan["root"])["estimated_rows"] = 1e300;
  EXPECT_THAT(adaptations(plan.dump(2), kTakings), HasSubstr("makes no filters"));
  json ran = profile_of(connection_.run(plan.dump()))["plan"]["root"];
  EXPECT_EQ(first_join(ran)["build"], first_join(plan["root"])["build"]);
  EXPECT_EQ(first_join(ran)["estimated_rows"], 1e300);

  first_join(plan["root"])["build"] = "up";
  EXPECT_THAT(refusal_of_plan(plan.dump()), HasSubstr(R"("left" or "right")"));
  const json marking =
      json::parse(connection_.plan("select id in (select item from sale) from item"));
  EXPECT_THAT(refusal_of_plan(with_first_join_flipped(marking).dump()), HasSubstr("mark join"));
}

TEST_F(Replay, NoOtherEditGoesUnnoticed) {
  const json plan = json::parse(connection_.plan("select name from item where id < 4"));
  const json leaves = plan.flatten();
  for (const auto& [path, value] : leaves.items()) {
    json edited = plan;
    edited[json::json_pointer(path)] = -1;
    EXPECT_THAT(refusal_of_plan(edited.dump()), HasSubstr("cannot be run")) << path;
  }
  for (const char* added : {"/note", "/root/build", "/root/limit", "/replay/note"}) {
    json edited = plan;
    edited[json::json_pointer(added)] = "left";
    EXPECT_THAT(refusal_of_plan(edited.dump()), HasSubstr("cannot be run")) << added;
  }
}

TEST_F(Replay, WhatIsNoPlanIsRefused) {
  const std::string plan = connection_.plan(kTakings);
  EXPECT_THAT(refusal_of_plan(plan.substr(0, plan.size() / 2)), HasSubstr("damaged"));
  EXPECT_THAT(refusal_of_plan(""), HasSubstr("damaged"));
  EXPECT_THAT(refusal_of_plan(connection_.sql(kTakings).profile()), HasSubstr("no part"));
  const std::string deep = std::string(100'000, '[') + std::string(100'000, ']');
  EXPECT_THAT(refusal_of_plan("{\"deep\":" + deep + "," + plan.substr(1)), HasSubstr("nested"));

  const auto refusal_of_forged = [&](const char* path, const json& value) {
    json forged = json::parse(plan);
    forged[json::json_pointer(path)] = value;
    forged["checksums"] = replay::checksums_of(forged);
    return refusal_of_plan(forged.dump());
  };
  EXPECT_THAT(refusal_of_forged("/replay/version", 2), HasSubstr("format version 2"));
  EXPECT_THAT(refusal_of_forged("/replay/plan/operators/0/inputs/0", 0), HasSubstr("twice"));
  EXPECT_THAT(refusal_of_forged("/replay/plan/operators/0/operator", "spin"), HasSubstr("spin"));
  EXPECT_THAT(refusal_of_forged("/replay/plan/root", 99), HasSubstr("no legal plan"));
  EXPECT_THAT(refusal_of_forged("/replay/plan/result/0/column/type", "DATE"),
              HasSubstr("another type"));
}

}  // namespace
}  // namespace crosswind
