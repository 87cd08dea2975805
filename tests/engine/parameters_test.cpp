#include <gmock/gmock.h>

#include "engine/crosswind.h"

namespace crosswind {
namespace {

using testing::HasSubstr;

Value integer(int value) { return Value::of(kInteger, value); }

class Parameters : public testing::Test {
 protected:
  Parameters() {
    connection_.sql(
        "create table t (a, day) as values (1, date '2020-01-01'), (2, date '2021-01-01')");
  }

  // The first value of the result, or the error.
  std::string single(const std::string& text, const std::vector<Value>& values) {
    try {
      return connection_.sql(text, values).rows().at(0).at(0).to_string();
    } catch (const Error& error) {
      return error.what();
    }
  }

  Connection connection_{Database()};
};

TEST_F(Parameters, AreNumberedOrCounted) {
  EXPECT_EQ(single("select $2 - $1 * $1", {integer(3), integer(10)}), "1");
  EXPECT_EQ(single("select ? - ?", {integer(3), integer(10)}), "-7");
  EXPECT_EQ(single("select a from t order by a limit ? offset ?", {integer(1), integer(1)}), "2");
}

TEST_F(Parameters, StringsAndNullsTakeTheirTypeFromTheirPlace) {
  EXPECT_EQ(single("select a from t where day > $1", {Value::text("2020-06-01")}), "2");
  EXPECT_EQ(single("select coalesce($1, day) from t where a = 1", {Value::null(kInteger)}),
            "2020-01-01");
}

TEST_F(Parameters, AreNeitherTextNorPositions) {
  EXPECT_EQ(single("select $1", {Value::text("'; drop table t; --")}), "'; drop table t; --");
  EXPECT_EQ(single("select a from t order by $1, a desc", {integer(1)}), "2");
}

TEST_F(Parameters, MistakesAreNamed) {
  EXPECT_THAT(single("select $1, $2", {integer(1)}), HasSubstr("parameter $2 has no value"));
  EXPECT_THAT(single("select $0", {}), HasSubstr("there is no parameter $0"));
  EXPECT_THAT(single("select $1, ?", {integer(1)}), HasSubstr("as ? or all as $n"));
}

}  // namespace
}  // namespace crosswind
