// How long a query takes from text to a logical plan.
#include <benchmark/benchmark.h>

#include "sql/binder.h"
#include "sql/parser.h"

namespace crosswind::sql {
namespace {

constexpr std::string_view kSchema = R"(
  create table shop (id int primary key, name text, city text, opened date);
  create table item (id int primary key, name text, kind text, weight decimal(9,3));
  create table sale (shop int, item int, day date, price decimal(15,2), rebate decimal(15,2)))";

constexpr std::string_view kQuery = R"(
  select s.city, extract(year from day) as year, sum(price * (1 - rebate)) as revenue,
         avg(case when kind like 'tool%' then weight else 0 end), count(*)
  from shop s, item i, sale
  where s.id = shop and i.id = item and kind in ('tool', 'toy', 'food')
    and day between date '2020-01-01' and date '2020-01-01' + interval '2' year
    and price > (select 0.2 * avg(price) from sale other where other.item = i.id)
    and not exists (select * from shop near where near.city = s.city and near.opened > s.opened)
  group by s.city, year
  order by revenue desc, s.city
  limit 100)";

void parse_query(benchmark::State& state) {
  for (auto _ : state) {
    benchmark::DoNotOptimize(parse(kQuery));
  }
}
BENCHMARK(parse_query)->Unit(benchmark::kMicrosecond);

void bind_parsed_query(benchmark::State& state) {
  Snapshot tables;
  for (const ast::Statement& statement : parse(kSchema)) {
    const auto bound = bind_create_table(std::get<ast::CreateTable>(statement), {kSchema, tables});
    tables[bound.definition.name] = std::make_shared<Table>(Table{bound.definition});
  }
  const std::vector<ast::Statement> statements = parse(kQuery);
  for (auto _ : state) {
    benchmark::DoNotOptimize(bind_query(*std::get<ast::QueryPtr>(statements[0]), {kQuery, tables}));
  }
}
BENCHMARK(bind_parsed_query)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace crosswind::sql
