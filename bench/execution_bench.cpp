// Scans, hash tables and compile latency, through the public API on one thread, so that each
// figure is that of the code that queries really run. Items are input rows.
#include <benchmark/benchmark.h>

#include <nlohmann/json.hpp>

#include "engine/crosswind.h"

namespace crosswind {
namespace {

constexpr int64_t kRows = 4'000'000;

// `fact` has kRows rows, and `dim` a tenth of that, with keys both dense and scattered.
Connection connect(const char* executor) {
  static const Database kDatabase = [] {
    Database database;
    Connection(database).sql(R"(
      create table digit as select * from (values (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) v(d);
      create table thousand as select a.d * 100 + b.d * 10 + c.d as n from digit a, digit b, digit c;
      create table number as select (a.n * 1000 + b.n)::bigint * 4 + d as i
        from thousand a, thousand b, digit where d < 4;
      create table fact as select i / 4 as run, r % 400000 as dense, r % 400000 * 99991234567 as sparse,
          r % 7 as few, r % 1000 as amount, 'note number ' || r as note
        from (select i, i * i % 2147483647 * 48271 % 2147483647 as r from number) order by i;
      create table dim as select i as dense, i * 99991234567 as sparse, i % 100 as weight
        from number where i < 400000)");
    return database;
  }();
  Connection connection(kDatabase);
  connection.set("threads", "1");
  connection.set("executor", executor);
  return connection;
}

// Reports one of the profile's times, in place of the time on the clock.
void measure(benchmark::State& state, const char* executor, const char* query, const char* phase) {
  Connection connection = connect(executor);
  connection.sql(query);
  for (auto _ : state) {
    state.SetIterationTime(
        nlohmann::json::parse(connection.sql(query).profile())[phase].get<double>() / 1000);
  }
  state.SetItemsProcessed(state.iterations() * kRows);
}

constexpr std::pair<const char*, const char*> kQueries[] = {
    {"scan/range", "select sum(dense) from fact where amount < 20"},
    {"scan/dense", "select sum(dense) from fact where amount < 900"},
    {"scan/set", "select sum(dense) from fact where few in (1, 4)"},
    {"scan/like", "select count(*) from fact where note like '%123%45%'"},
    {"scan/join_filter", "select sum(amount) from fact join dim using (dense) where weight = 3"},
    {"join/dense", "select sum(weight) from fact join dim using (dense)"},
    {"join/hashed", "select sum(weight) from fact join dim using (sparse)"},
    {"join/repeated_keys", "select sum(b.weight) from fact a join dim b on a.dense = b.dense / 2"},
    {"group/few", "select few, sum(amount), count(*) from fact group by few"},
    {"group/direct", "select max(s) from (select sum(amount) s from fact group by dense)"},
    {"group/clustered", "select max(s) from (select sum(amount) s from fact group by run)"},
    {"group/hashed", "select max(s) from (select sum(amount) s from fact group by sparse)"},
    {"group/text", "select max(s) from (select sum(amount) s from fact group by note)"},
};

const bool kRegistered = [] {
  const auto add = [](const std::string& name, const char* executor, const char* query,
                      const char* phase) {
    benchmark::RegisterBenchmark(name.c_str(), measure, executor, query, phase)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  };
  for (const auto& [name, query] : kQueries) {
    for (const char* executor : {"push", "pull", "jit"}) {
      add(std::string(name) + "/" + executor, executor, query, "run_ms");
    }
    add(std::string("compile/") + name, "jit", query, "compile_ms");
  }
  return true;
}();

}  // namespace
}  // namespace crosswind
