// The deepest and longest statements that docs/sql.md allows run through every stage.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "engine/crosswind.h"

namespace crosswind {
namespace {

// Each {0} in the text is the number of the repetition, from 1, and {1} the one before.
std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int i = 1; i <= times; ++i) {
    all += fmt::format(fmt::runtime(text), i, i - 1);
  }
  return all;
}

class Limits : public testing::Test {
 protected:
  Limits() { connection_.sql("create table t (a) as values (1), (2)"); }

  std::string single(const std::string& query) {
    return connection_.sql(query).rows().at(0).at(0).to_string();
  }

  std::string sum_of(const std::string& expression) {
    return single("select sum(" + expression + ") from t");
  }

  Connection connection_{Database()};
};

TEST_F(Limits, DeepExpressions) {
  EXPECT_EQ(sum_of("a" + repeated(" + a", 990)), "2973");
  EXPECT_EQ(sum_of(repeated("(", 990) + "a" + repeated(")", 990)), "3");
  EXPECT_EQ(sum_of(repeated("coalesce(null, ", 990) + "a" + repeated(")", 990)), "3");
  EXPECT_EQ(sum_of(repeated("case when a = {0} then {0} else ", 990) + "0" + repeated(" end", 990)),
            "3");
}

TEST_F(Limits, DeepQueries) {
  EXPECT_EQ(single("select sum(a) from " + repeated("(select a + 1 as a from ", 330) + "t" +
                   repeated(") s", 330)),
            "663");
  EXPECT_EQ(single(repeated("select (", 330) + "select max(a) from t" + repeated(")", 330)), "2");
  EXPECT_EQ(single("with w0 as (select a from t)" +
                   repeated(", w{0} as (select distinct a + 1 as a from w{1} limit 2)", 490) +
                   " select max(a) from w490"),
            "492");
}

TEST_F(Limits, LongLists) {
  const std::string count = "select count(*) from t where ";
  EXPECT_EQ(single(count + "a in (0" + repeated(", {0}2", 100'000) + ", 2)"), "1");
  EXPECT_EQ(single(count + "a = 2" + repeated(" or a + {0} = 0", 10'000)), "1");
  EXPECT_EQ(single("select count(*) from (select 0" + repeated(" union select {0}", 1000) + ") u"),
            "1001");
  EXPECT_EQ(single("select count(*) from t t0" + repeated(" join t t{0} on t{0}.a = t{1}.a", 255)),
            "2");
}

}  // namespace
}  // namespace crosswind
