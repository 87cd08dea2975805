// A small shop, and ways to run a saved plan beside a fresh one.
#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "engine/crosswind.h"

namespace crosswind {

class Shop : public testing::Test {
 protected:
  using Rows = std::vector<std::vector<Value>>;

  static constexpr const char* kTables = R"(
    create table item (id integer primary key, name varchar not null) with (partition_rows = 4);
    create table sale (item integer references item, price decimal(9, 2)) with (partition_rows = 8);
    insert into item select i, 'item ' || i from generate_series(1, 10) t(i);
    insert into sale select 1 + i % 10, i from generate_series(1, 60) t(i))";
  static constexpr const char* kTakings =
      "select name, sum(price) from item join sale on id = item where id < 4 group by 1 order by 1";

  Shop() { connection_.sql(kTables); }
  ~Shop() override { std::filesystem::remove_all(folder_); }

  Rows rows_of(const std::string& query) { return connection_.sql(query).rows(); }

  static nlohmann::json profile_of(const Result& result) {
    return nlohmann::json::parse(result.profile());
  }

  static std::string fallbacks_of(const Result& result) {
    return profile_of(result)["optimizer"]["fallbacks"].dump();
  }

  static std::string refusal_of(const std::function<void()>& work,
                                ErrorKind kind = ErrorKind::Directive) {
    try {
      work();
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), kind) << error.what();
      return error.what();
    }
    return "no error";
  }

  const std::filesystem::path folder_ =
      std::filesystem::path(testing::TempDir()) / ("crosswind-replay-" + std::to_string(getpid()));
  Connection connection_{Database()};
};

}  // namespace crosswind
