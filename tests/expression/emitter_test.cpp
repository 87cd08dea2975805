#include "expression/emitter.h"

#include <gmock/gmock.h>

#include <random>

#include "core/error.h"
#include "expression/evaluate.h"
#include "expression/tabulate.h"
#include "functions/strings.h"

namespace crosswind {
namespace {

ExprPtr integer(int64_t value) { return make_constant(Value::of(kBigInt, value)); }
ExprPtr text(std::string value) { return make_constant(Value::text(std::move(value))); }

TEST(Emitter, RangesKeepDecimalsNarrowAndUnchecked) {
  const Type money = Type::decimal(15, 2);
  Program program;
  const Scalar columns[] = {Scalar::fresh(program, {money, {90'000, 10'500'000}}),
                            Scalar::fresh(program, {money, {0, 10}})};
  const ExprPtr kept = make_arithmetic(Arithmetic::Subtract, integer(1), make_column({1, money}));
  const Scalar result =
      Emitter(program, [&](ColumnId id) {
        return columns[id];
      }).value(make_arithmetic(Arithmetic::Multiply, make_column({0, money}), kept));
  EXPECT_EQ(result.shape.physical(), Physical::Int32);
  EXPECT_EQ(result.shape.range, (Range{8'100'000, 1'050'000'000}));
  EXPECT_EQ(program.instructions().size(), 2U);
}

// Random arithmetic over random ranges: the bounds must hold what 128-bit C++ computes, and must
// admit failure wherever it fails.
TEST(Emitter, BoundsHoldEveryResult) {
  std::mt19937_64 random(2);
  const auto draw = [&] { return static_cast<int64_t>(random()) >> (random() % 64); };
  for (int round = 0; round < 2000; ++round) {
    const int64_t values[] = {draw(), draw()};
    const Range ranges[] = {Range{values[0], values[0]}.hull({draw(), draw()}),
                            Range{values[1], values[1]}.hull({draw(), draw()})};
    const auto arithmetic = static_cast<Arithmetic>(random() % 5);
    const Int128 a = values[0];
    const Int128 b = values[1];
    const Int128 results[] = {a + b, a - b, a * b, b == 0 ? 0 : a / b, b == 0 ? 0 : a % b};
    const Int128 expected = results[static_cast<int>(arithmetic)];
    const bool fails =
        !kBigInt.range().contains(expected) || (b == 0 && arithmetic >= Arithmetic::Divide);
    const Bounds bounds =
        bounds_of(make_arithmetic(arithmetic, make_column({0, kBigInt}), make_column({1, kBigInt})),
                  [&](ColumnId id) { return Bounds{ranges[id], false}; });
    const ExprPtr constant = make_arithmetic(arithmetic, integer(values[0]), integer(values[1]));
    if (fails) {
      ASSERT_TRUE(bounds.may_fail);
      ASSERT_THROW(evaluate(constant), Error);
    } else {
      ASSERT_TRUE(bounds.range->contains(expected));
      ASSERT_EQ(evaluate(constant), Value::of(kBigInt, expected));
    }
  }
}

TEST(Emitter, OnlyReachedPartsFail) {
  const ExprPtr failing = make_compare(
      Comparison::Equal, make_arithmetic(Arithmetic::Divide, integer(1), integer(0)), integer(1));
  const ExprPtr yes = make_constant(Value::boolean(true));
  const ExprPtr no = make_constant(Value::boolean(false));
  EXPECT_EQ(evaluate(make_and({failing, no})), Value::boolean(false));
  EXPECT_EQ(evaluate(make_or({failing, yes})), Value::boolean(true));
  EXPECT_EQ(evaluate(make_case({no, failing, yes})), Value::boolean(true));
  EXPECT_EQ(evaluate(make_coalesce({no, failing})), Value::boolean(false));
  EXPECT_THROW(evaluate(make_and({failing, yes})), Error);
  EXPECT_THROW(evaluate(make_and({failing, failing})), Error);
  EXPECT_EQ(fold_constants(failing)->kind, ExprKind::Compare);
}

TEST(Tabulate, GivesAResultPerCodeAndOneForNull) {
  const auto dictionary =
      std::make_shared<Dictionary>(std::vector{StringView("12", 2), StringView("x", 1)});
  const Shape shape{kVarchar, dictionary->codes(), true, dictionary};
  const ExprPtr column = make_column({0, kVarchar});
  const std::optional<Column> table =
      tabulate(make_call("upper", {make_coalesce({column, text("none")})}), shape);
  ASSERT_EQ(table->size(), 3U);
  EXPECT_EQ(table->at(1), Value::text("X"));
  EXPECT_EQ(table->at(2), Value::text("NONE"));
  EXPECT_FALSE(tabulate(make_cast(column, kInteger), shape));
}

bool like_by_definition(std::string_view text, std::string_view pattern) {
  if (pattern.starts_with('%')) {
    return like_by_definition(text, pattern.substr(1)) ||
           (!text.empty() && like_by_definition(text.substr(1), pattern));
  }
  if (pattern.empty() || text.empty()) {
    return pattern.empty() && text.empty();
  }
  return (pattern[0] == '_' || pattern[0] == text[0]) &&
         like_by_definition(text.substr(1), pattern.substr(1));
}

TEST(Like, AgreesWithItsDefinition) {
  std::mt19937 random(3);
  const auto draw = [&](std::string_view letters) {
    std::string drawn(random() % 7, ' ');
    std::ranges::generate(drawn, [&] { return letters[random() % letters.size()]; });
    return drawn;
  };
  for (int round = 0; round < 20'000; ++round) {
    const std::string subject = draw("ab");
    const std::string pattern = draw("ab%_");
    ASSERT_EQ(strings::like(subject, pattern), like_by_definition(subject, pattern))
        << subject << " " << pattern;
  }
  EXPECT_TRUE(strings::like("é%", "_\\%"));
  EXPECT_FALSE(strings::like("éx", "_\\%"));
}

}  // namespace
}  // namespace crosswind
