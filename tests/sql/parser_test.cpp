#include "sql/parser.h"

#include <gmock/gmock.h>

namespace crosswind::sql {
namespace {

using ast::Kind;
using testing::HasSubstr;

// Operators in prefix form, which shows what binds to what.
std::string shape(const ast::Expression& node) {
  static const std::map<Kind, std::string> kNames = {
      {Kind::And, "and"},       {Kind::Or, "or"},         {Kind::Not, "not"},
      {Kind::Negate, "negate"}, {Kind::Compare, "cmp"},   {Kind::IsNull, "isnull"},
      {Kind::InList, "in"},     {Kind::Any, "any"},       {Kind::Between, "between"},
      {Kind::Row, "row"},       {Kind::Subquery, "query"}};
  std::string text = kNames.contains(node.kind) ? kNames.at(node.kind) : node.text;
  if (node.kind == Kind::Arithmetic) {
    text = "+-*/%"[static_cast<size_t>(std::get<Arithmetic>(node.detail))];
  }
  for (const ast::Expression& child : node.children) {
    text += " " + shape(child);
  }
  return node.children.empty() ? text : "(" + text + ")";
}

ast::Expression parse_expression(const std::string& text) {
  const std::vector<ast::Statement> statements = parse("select " + text);
  ast::Query& query = *std::get<ast::QueryPtr>(statements.at(0));
  return std::move(std::get<ast::Select>(query.body).items.at(0).expression);
}

std::string shape(const std::string& text) { return shape(parse_expression(text)); }

std::string error_of(const std::string& text, ErrorKind kind = ErrorKind::Syntax) {
  try {
    parse(text);
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    return error.what();
  }
  return "no error";
}

std::string repeated(std::string_view text, size_t times) {
  std::string all;
  for (size_t i = 0; i < times; ++i) {
    all += text;
  }
  return all;
}

TEST(Parser, OperatorsBindAsInPostgres) {
  EXPECT_EQ(shape("a - b - c * d"), "(- (- a b) (* c d))");
  EXPECT_EQ(shape("a or not b = c and d"), "(or a (and (not (cmp b c)) d))");
  EXPECT_EQ(shape("a between b + 1 and c and d"), "(and (between a (+ b 1) c) d)");
  EXPECT_EQ(shape("a || b not like c is null"), "(isnull (not (like (|| a b) c)))");
  EXPECT_EQ(shape("-a::int ^ 2"), "(power (negate (int a)) 2)");
  EXPECT_EQ(shape("a<-1"), "(cmp a -1)");
}

TEST(Parser, TellsQueriesFromOtherParentheses) {
  EXPECT_EQ(shape("((select 1) + 2)"), "(+ query 2)");
  EXPECT_EQ(shape("((select 1) union (select 2))"), "query");
  EXPECT_EQ(shape("a in (((select 1)))"), "(any a)");
  EXPECT_EQ(shape("a in ((select 1), 2)"), "(in a query 2)");
  EXPECT_EQ(shape("((a), b)"), "(row a b)");
}

TEST(Parser, SpecialFormsAreCalls) {
  EXPECT_EQ(shape("EXTRACT(Year FROM d)"), "(extract year d)");
  EXPECT_EQ(shape("substring(s for 2)"), "(substring s 1 2)");
  EXPECT_EQ(shape("trim(leading 'x' from s)"), "(ltrim s x)");
  EXPECT_EQ(shape("position('x' in s)"), "(position s x)");
}

TEST(Parser, FoldsOnlyUnquotedNames) {
  EXPECT_EQ(shape("Abc + \"A\"\"b\" /* a /* nested */ comment */ + 'It''s' -- more"),
            "(+ (+ abc A\"b) It's)");
}

TEST(Parser, ErrorsShowTheirPlace) {
  EXPECT_EQ(error_of("select 1,\n\t'größe' + from t"),
            "line 2, column 12: syntax error: expected an expression, found \"from\"\n"
            "   'größe' + from t\n"
            "             ^");
  EXPECT_THAT(error_of("selec 1"), HasSubstr("did you mean \"select\"?"));
  EXPECT_THAT(error_of("select cast(1 as intger)"), HasSubstr("did you mean \"integer\"?"));
  EXPECT_THAT(error_of("select 'open"), HasSubstr("a quote that is never closed"));
  EXPECT_THAT(error_of("select 1 /* open"), HasSubstr("a comment that is never closed"));
  EXPECT_THAT(error_of("select 0x10"), HasSubstr("found \"0x10\""));
  EXPECT_THAT(error_of("select (1"), HasSubstr("expected \")\", found the end of the text"));
  EXPECT_THAT(error_of("create table order (a int)"), HasSubstr("needs double quotes"));
  EXPECT_LT(error_of("select " + repeated("1, ", 1000) + ")" + repeated(" x", 1000)).size(), 300);
}

TEST(Parser, LimitsGroupingSets) {
  EXPECT_THAT(
      error_of("select 1 group by rollup (" + repeated("a, ", 600) + "a)", ErrorKind::Unsupported),
      HasSubstr("sets times keys"));
  EXPECT_THAT(
      error_of("select 1 group by " + repeated("rollup (a), ", 13) + "a", ErrorKind::Unsupported),
      HasSubstr("at most 4096 grouping sets"));
}

TEST(Parser, NamesWhatItDoesNotSupport) {
  const std::pair<std::string, std::string> cases[] = {
      {"select 1 fetch first 1 row with ties", "WITH TIES"},
      {"create table t (a int check (a > 0))", "CHECK"}};
  for (const auto& [text, feature] : cases) {
    EXPECT_THAT(error_of(text, ErrorKind::Unsupported), HasSubstr(feature));
  }
}

TEST(Parser, RefusesDeepTrees) {
  const size_t kMany = 20 * kMaxNesting;
  for (const std::string& text :
       {repeated("(", kMany), repeated("not ", kMany), repeated("- ", kMany),
        repeated("(select ", kMany), "1" + repeated(" + 1", kMany), "1" + repeated("::int", kMany),
        "1 from " + repeated("(", kMany), "1 from t" + repeated(" cross join t", kMany),
        "1" + repeated(" union select 1 except select 1", kMany),
        "1 from " + repeated("(with w as ", kMany),
        // No chain is too long by itself, but each is the left operand of the next.
        repeated("(", 100) + "1" + repeated(repeated(" + 1", 100) + ")", 100)}) {
    EXPECT_THAT(error_of("select " + text, ErrorKind::Unsupported), HasSubstr("nested too deeply"));
  }
}

TEST(Parser, KeepsLongListsFlat) {
  EXPECT_EQ(parse_expression("a" + repeated(" or b and c", 10'000)).children.size(), 10'001);
  const auto statements = parse("select 1" + repeated(" union all select 1", 5000));
  const ast::Query& query = *std::get<ast::QueryPtr>(statements.at(0));
  EXPECT_EQ(std::get<ast::SetOperation>(query.body).operands.size(), 5001);
}

TEST(Parser, EveryPrefixOfAScriptParsesOrFailsCleanly) {
  const std::string script =
      "create table t (a decimal(5,2) not null primary key, b char(3) references u (c)) with (p=1);"
      "copy t from 'f' (header, delimiter '|'); set x = 2GB; explain (analyze) with w (a) as "
      "(values (1)) select case a when 1 then date '2020-01-01' + interval '1' day end, t.* from w "
      "left join (t natural join u) using (a) where a not in (select 1) order by 1 desc limit 2;";
  EXPECT_EQ(parse(script).size(), 4);
  for (size_t size = 0; size < script.size(); ++size) {
    try {
      parse(script.substr(0, size));
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("line 1, column "));
    }
  }
}

}  // namespace
}  // namespace crosswind::sql
