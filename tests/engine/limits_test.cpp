// What generated SQL brings runs through every stage, and what docs/sql.md rules out is refused.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <pthread.h>

#include "engine/crosswind.h"

namespace crosswind {
namespace {

using testing::HasSubstr;

constexpr int kLevels = 1000;

// Each {0} in the text is the number of the repetition, from 1, and {1} the one before.
std::string repeated(std::string_view text, int times = kLevels) {
  std::string all;
  for (int i = 1; i <= times; ++i) {
    all += fmt::format(fmt::runtime(text), i, i - 1);
  }
  return all;
}

std::string nested(std::string_view before, const std::string& inside, std::string_view after,
                   int times = kLevels) {
  return repeated(before, times) + inside + repeated(after, times);
}

std::string joined(int tables) {
  return "select count(*) from t t0" + repeated(" join t t{0} on t{0}.a = t{1}.a", tables - 1);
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

  std::string refusal_of(const std::string& query) {
    try {
      connection_.sql(query);
    } catch (const Error& error) {
      return error.kind() == ErrorKind::Unsupported ? error.what() : "another kind of error";
    }
    return "no error";
  }

  Connection connection_{Database()};
};

using Configuration = std::pair<std::string, std::string>;

class Generated : public Limits, public testing::WithParamInterface<Configuration> {
 protected:
  Generated() {
    connection_.set("planner", GetParam().first);
    connection_.set("executor", GetParam().second);
  }
};

INSTANTIATE_TEST_SUITE_P(Limits, Generated,
                         testing::Values(Configuration("bottomup", "push"),
                                         Configuration("topdown", "pull"),
                                         Configuration("bottomup", "jit")));

TEST_P(Generated, DeepExpressions) {
  EXPECT_EQ(sum_of("a" + repeated(" + a")), "3003");
  EXPECT_EQ(sum_of(nested("(", "a", ")")), "3");
  EXPECT_EQ(sum_of(nested("coalesce(null, ", "a", ")")), "3");
  EXPECT_EQ(sum_of(nested("case when a = {0} then {0} else ", "0", " end")), "3");
  EXPECT_EQ(sum_of(nested("case when ", "a", " = 1 then 1 else 2 end")), "3");
  // These repeat their arguments.
  EXPECT_EQ(sum_of(nested("abs(", "-a", ")")), "3");
  EXPECT_EQ(single("select " + nested("nullif(", "sum(a)", ", 7)", 100) + " from t"), "3");
}

TEST_P(Generated, DeepQueries) {
  // Each level is a pipeline or more, and each of those takes some milliseconds to compile.
  const int levels = GetParam().second == "jit" ? kLevels / 20 : kLevels;
  EXPECT_EQ(single("select sum(a) from " + nested("(select a + 1 as a from ", "t", ") s")), "2003");
  EXPECT_EQ(
      single("select sum(a) from " +
             nested("(select max(a) as a from ", "t",
                    " where a > 0 group by a having count(*) > 0 order by 1 limit 5) s", levels)),
      "3");
  EXPECT_EQ(single(nested("select (", "select max(a) from t", ")", levels)), "2");
  EXPECT_EQ(
      single("select max(a) from t t0 where a = " +
             nested("(select max(a) from t t{0} where t{0}.a = t{1}.a and a = ", "2", ")", levels)),
      "2");
  EXPECT_EQ(single("select count(*) from t t0 where true" +
                   nested(" and not exists (select 1 from t t{0} where t{0}.a = t{1}.a", "", ")",
                          levels)),
            "2");
  EXPECT_EQ(single("with w0 as (select a from t)" +
                   repeated(", w{0} as (select distinct a + 1 as a from w{1} limit 2)", levels) +
                   fmt::format(" select max(a) - {0} from w{0}", levels)),
            "2");
}

TEST_P(Generated, LongLists) {
  const std::string count = "select count(*) from t where ";
  EXPECT_EQ(single(count + "a in (0" + repeated(", {0}2", 100'000) + ", 2)"), "1");
  EXPECT_EQ(single(count + "a = 2" + repeated(" or a + {0} = 0", 10'000)), "1");
  EXPECT_EQ(single(joined(256)), "2");
}

TEST_F(Limits, LongUnion) {
  EXPECT_EQ(single("select count(*) from (select 0" + repeated(" union select {0}") + ") u"),
            "1001");
}

TEST_F(Limits, Nesting) {
  // The query takes two levels, and its item one.
  EXPECT_EQ(single("select " + nested("(", "1", ")", 9997)), "1");
  EXPECT_THAT(refusal_of("select " + nested("(", "1", ")", 9998)), HasSubstr("10000 levels"));
  EXPECT_EQ(single("select sum(a) from " + nested("(select a from ", "t", ") s", 3332)), "3");
  EXPECT_THAT(refusal_of("select sum(a) from " + nested("(select a from ", "t", ") s", 3333)),
              HasSubstr("10000 levels"));
  EXPECT_THAT(refusal_of("select " + repeated("(select ", 1'000'000)), HasSubstr("10000 levels"));
}

TEST_F(Limits, StatementSize) {
  const auto of_size = [](size_t bytes) {
    return "select length('" + std::string(bytes - std::strlen("select length('')"), 'x') + "')";
  };
  constexpr size_t kLimit = size_t{16} << 20;
  EXPECT_EQ(single("select 1; " + of_size(kLimit) + ";"), std::to_string(kLimit - 17));
  EXPECT_THAT(refusal_of(of_size(kLimit + 1)), HasSubstr("the limit is 16 MiB"));
}

TEST_F(Limits, JoinedTables) {
  EXPECT_EQ(single(joined(1024)), "2");
  EXPECT_THAT(refusal_of(joined(1025)), HasSubstr("too many tables: the limit is 1024"));
  EXPECT_THAT(refusal_of("select 1 from t" + repeated(", t t{0}", 100'000)),
              HasSubstr("too many tables"));
}

TEST_F(Limits, NeedsLittleOfTheCallersStack) {
  std::function<void()> work = [&] {
    EXPECT_EQ(single(nested("select (", "select max(a) from t", ")", 3000)), "2");
  };
  const auto run = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size_t{__has_feature(address_sanitizer) ? 8 : 2} << 20);
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, run, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

}  // namespace
}  // namespace crosswind
