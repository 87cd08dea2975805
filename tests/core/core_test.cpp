#include <gmock/gmock.h>

#include <random>
#include <set>

#include "core/column.h"
#include "core/error.h"
#include "core/hash.h"
#include "core/query_context.h"

namespace crosswind {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(StringView, AgreesWithStdStringAtEveryLength) {
  std::mt19937 random(1);
  std::vector<std::string> texts;
  for (size_t size = 0; size < 200; ++size) {
    std::string& text = texts.emplace_back(size % 20, 'a');
    if (!text.empty()) {
      text[random() % text.size()] = "\0ab\xff"[random() % 4];
    }
  }
  for (const std::string& a : texts) {
    ASSERT_EQ(StringView(a).view(), a);
    for (const std::string& b : texts) {
      ASSERT_EQ(StringView(a) == StringView(b), a == b);
      ASSERT_EQ(StringView(a) < StringView(b), a < b);
      ASSERT_EQ(hash_value(StringView(a)) == hash_value(StringView(b)), a == b);
    }
  }
}

TEST(Hash, DependsOnTheValueAndNotItsForm) {
  EXPECT_EQ(hash_value(int32_t{-7}), hash_value(Int128{-7}));
  EXPECT_EQ(hash_value(0.0), hash_value(-0.0));
  EXPECT_EQ(hash_value(double{NAN}), hash_value(-double{NAN}));
  EXPECT_NE(hash_value(Int128{1} << 64), hash_value(Int128{0}));
}

TEST(Value, ReadsAndPrintsText) {
  const auto reprinted = [](Type type, std::string_view text) {
    return Value::parse(type, text).to_string();
  };
  EXPECT_EQ(reprinted(Type::decimal(5, 2), " -.125 "), "-0.13");
  EXPECT_EQ(reprinted(Type::decimal(5, 2), "1.2e2"), "120.00");
  EXPECT_EQ(reprinted(Type::decimal(38, 0), std::string(38, '9')), std::string(38, '9'));
  EXPECT_EQ(reprinted(kBigInt, "-9223372036854775808"), "-9223372036854775808");
  EXPECT_EQ(reprinted(kDate, "2024-2-29"), "2024-02-29");
  EXPECT_EQ(reprinted(kTimestamp, "1969-12-31T23:59:59.250"), "1969-12-31 23:59:59.25");
  EXPECT_EQ(reprinted(kDouble, "1e15"), "1e+15");
  EXPECT_EQ(reprinted(kBoolean, "Yes"), "true");
  for (const auto& [type, text] :
       std::vector<std::pair<Type, std::string>>{{Type::decimal(5, 2), "999.995"},
                                                 {Type::decimal(38, 0), std::string(39, '9')},
                                                 {kSmallInt, "32768"},
                                                 {kInteger, "1.5"},
                                                 {kInteger, ""},
                                                 {kDate, "2023-02-29"},
                                                 {kTimestamp, "2023-01-01 25:00"},
                                                 {kDouble, "1e999"}}) {
    EXPECT_THROW(Value::parse(type, text), Error) << text;
  }
}

TEST(Column, KeepsNullsAndOwnsItsText) {
  Column column(kVarchar);
  for (int i = 0; i < 100; ++i) {
    column.append(i == 70 ? Value::null(kVarchar) : Value::text(std::string(i, 'x')));
  }
  EXPECT_EQ(column.at(69), Value::text(std::string(69, 'x')));
  EXPECT_TRUE(column.is_null(70));
  EXPECT_EQ(column.at(99), Value::text(std::string(99, 'x')));
}

TEST(MemoryBudget, RefusesAndRecovers) {
  MemoryBudget budget(3 << 20);
  {
    const Block held(2 << 20, &budget);
    EXPECT_THAT([&] { Block(2 << 20, &budget); }, ThrowsMessage<Error>(HasSubstr("memory_limit")));
    EXPECT_EQ(budget.used(), 2U << 20);
  }
  EXPECT_EQ(budget.used(), 0U);
  EXPECT_EQ(budget.peak(), 2U << 20);
}

TEST(Settings, ParseUnitsAndNameWhatIsAllowed) {
  Settings settings;
  settings.set(kMemoryLimit, "1.5 KiB");
  settings.set(kTimeout, "200ms");
  EXPECT_EQ(settings.number(kMemoryLimit), 1536);
  EXPECT_EQ(settings.number(kTimeout), 200'000);
  EXPECT_THAT([&] { settings.set(kThreads, "0"); }, ThrowsMessage<Error>(HasSubstr("from 1 to")));
  const Setting colour = Setting::choice("colour", {"red", "green"}, "");
  EXPECT_THAT([&] { settings.set(colour, "gren"); },
              ThrowsMessage<Error>(HasSubstr("did you mean \"green\"")));
}

TEST(QueryContext, RunsEachTaskOnceAndPassesOnFailure) {
  Settings settings;
  settings.set(kThreads, "8");
  QueryContext context(settings);
  std::vector<std::vector<size_t>> by_worker(8);
  context.parallel_for(1000,
                       [&](size_t task, size_t worker) { by_worker[worker].push_back(task); });
  std::multiset<size_t> tasks;
  for (const std::vector<size_t>& done : by_worker) {
    tasks.insert(done.begin(), done.end());
  }
  EXPECT_EQ(tasks.size(), 1000U);
  EXPECT_EQ(std::set(tasks.begin(), tasks.end()).size(), 1000U);
  EXPECT_THAT([&] { context.parallel_for(1000, [&](size_t, size_t) { context.cancel(); }); },
              ThrowsMessage<Error>(HasSubstr("cancelled")));
}

TEST(QueryContext, SeesAnInterruptWhileOnlyOtherThreadsWork) {
  Settings settings;
  settings.set(kThreads, "2");
  std::atomic<bool> other_started = false;
  QueryContext context(settings, [&] { return other_started.load(); });
  const auto task = [&](size_t /*task*/, size_t worker) {
    if (worker != 0) {
      other_started = true;
    }
    while (worker != 0 || !other_started) {
      context.check_cancelled();
    }
  };
  EXPECT_THAT([&] { context.parallel_for(2, task); }, ThrowsMessage<Error>(HasSubstr("cancelled")));
}

}  // namespace
}  // namespace crosswind
