#include "storage/file_import.h"
#include "tests/storage/fixtures.h"

namespace crosswind {
namespace {

using testing::HasSubstr;

class Csv : public StorageTest {
 protected:
  // The rows as SQL literals, or else the error.
  std::string load(std::string_view text, ImportFile file = {}) {
    file.path = scratch_.write("in.csv", text);
    std::string rows;
    const std::string error = error_of([&] {
      const Partitions partitions =
          write(columns_, 7000, [&](PartitionWriter& writer) { import_file(file, writer); });
      std::vector<Values> values;
      for (size_t i = 0; i < columns_.size(); ++i) {
        values.push_back(values_of(partitions, i, columns_[i].type));
      }
      for (size_t row = 0; row < values[0].size(); ++row) {
        for (const Values& column : values) {
          rows += column[row].to_sql() + (&column == &values.back() ? "\n" : " ");
        }
      }
    });
    return error == "no error" ? rows : error;
  }

  std::vector<ColumnDefinition> columns_ = {
      {"id", kInteger, true}, {"name", kVarchar}, {"price", Type::decimal(6, 2)}};
};

TEST_F(Csv, FormsThatPeopleSaveGiveTheSameRows) {
  for (const char* text : {
           "id,name,price\n1,Zoë,1.5\n2,,20\n",
           "1,Zoë,1.5\n2,,20",
           "id;name;price\n1;Zoë;1.5\n2;;20\n",
           "1\tZoë\t1.5\n2\t\t20\n",
           "1|Zoë|1.5|\n2||20|\n",
           "id|name|price|\n1|Zoë|1.5|\n2||20|\n",
           "\xEF\xBB\xBFid,name,price\r\n1,Zoë,1.5\r\n2,,20\r\n",
           "id,name,price\r1,Zoë,1.5\r2,,20\r",
           "PRICE,other,\"Id\",Name \n1.5,x,1,Zoë\n20,y,2,\n",
           "\nid,name,price\n\n1,Zoë,1.5\n,,\n  \n2,,20\n\n\n",
           "Prices, by name\n\nid;name;price\n1;Zoë;1.5\n2;;20\n",
           "id, name, price\n1, \"Zoë\", 1.5\n2, , 20\n",
           "sep=;\nid;name;price\n1.0;Zoë;1.5\n2.0;;20\n",
           "id;name;price\n1;Zoë;1,5\n2;;20\n",
           "Prices,,\n,,\nid,name,price\n\"1\",\"Zoë\",\"1.5\"\n2,,20\n",
       }) {
    EXPECT_EQ(load(text), "1 'Zoë' 1.50\n2 NULL 20.00\n") << text;
  }
}

TEST_F(Csv, QuotesHoldSeparatorsLinesAndTheEmptyString) {
  EXPECT_EQ(load("1,\"a,\n\"\"b\"\"\",\n2,\"\",\"\"\n"), "1 'a,\n\"b\"' NULL\n2 '' NULL\n");
}

TEST_F(Csv, OptionsDecide) {
  EXPECT_EQ(load("a:b:c\n1::NA\n2:NA:3\n", {.delimiter = ':', .header = true, .null_text = "NA"}),
            "1 '' NULL\n2 NULL 3.00\n");
  EXPECT_EQ(load("id, name, price\n1, a, 2\n", {.delimiter = ','}), "1 ' a' 2.00\n");
  columns_ = {{"a", kVarchar}, {"b", kVarchar}};
  EXPECT_EQ(load("a,b\n", {.header = false}), "'a' 'b'\n");
}

TEST_F(Csv, TheOptionQuoteSettlesStrayQuotes) {
  const std::string text = "1,\"b,3\n2,12\",4\n";
  EXPECT_EQ(load(text, {.quoting = false}), "1 '\"b' 3.00\n2 '12\"' 4.00\n");
  EXPECT_EQ(load(text, {.delimiter = ',', .quoting = true}), "1 'b,3\n2,12' 4.00\n");
  EXPECT_EQ(load("1,5\" disk,3\n2,3\" disk,4\n"), "1 '5\" disk' 3.00\n2 '3\" disk' 4.00\n");
}

TEST_F(Csv, TheFileSettlesWhatGroupsThousands) {
  EXPECT_EQ(load("1;a;1.234\n2;b;1.234,5\n"), "1 'a' 1234.00\n2 'b' 1234.50\n");
  EXPECT_EQ(load("1;a;1,234\n2;b;1,234.5\n"), "1 'a' 1234.00\n2 'b' 1234.50\n");
  EXPECT_EQ(load("1;1,5;1.234\n"), "1 '1,5' 1.23\n");
  EXPECT_EQ(load("1\ta\t\u22121,25\n", {.decimal_separator = ','}), "1 'a' -1.25\n");
}

TEST_F(Csv, TheFileSettlesTheOrderOfDayAndMonth) {
  columns_ = {{"at", kTimestamp}};
  const std::string day = "TIMESTAMP '2024-02-01 00:00:00'\n";
  const std::string other = "TIMESTAMP '2024-01-31 13:30:00'\n";
  for (const char* text : {"01/02/2024\n31/01/2024 13:30\n", "2/1/2024\n1/31/2024 1:30 PM\n",
                           "01.02.2024\n31.01.2024 13:30:00\n", "1 Feb 2024\n31-JAN-2024 13:30\n",
                           "\"February 1, 2024\"\n2024-01-31T13:30:00Z\n"}) {
    EXPECT_EQ(load(text), day + other) << text;
  }
  EXPECT_THAT(load("01/02/2024\n"), HasSubstr("set the option DATE_ORDER"));
  EXPECT_EQ(load("01/02/2024\n", {.date_order = ImportFile::DateOrder::DayFirst}), day);
  EXPECT_THAT(load("31/01/2024\n01/31/2024\n"), HasSubstr("not a date with the day first"));
  EXPECT_THAT(load("31/01/24\n"), HasSubstr("not a valid TIMESTAMP"));
}

TEST_F(Csv, FilesWithoutRowsLoadNothing) {
  EXPECT_EQ(load(""), "");
  EXPECT_EQ(load("id,name,price"), "");
}

TEST_F(Csv, TheSeparatorMustFitMoreThanTheFirstRow) {
  EXPECT_EQ(load("1|a,b,c|2|\n2|d|3|\n"), "1 'a,b,c' 2.00\n2 'd' 3.00\n");
  EXPECT_THAT(load("1|a,b,c|2\n"), HasSubstr("say which with DELIMITER"));
}

TEST_F(Csv, AnEmptyRowIsARowOfNullsOnlyIfAProgramWroteIt) {
  columns_[0].not_null = false;
  EXPECT_EQ(load("id,name,price\n,,\n1,a,2\n,,\n"), "1 'a' 2.00\n");
  EXPECT_EQ(load("\"id\",\"name\",\"price\"\n,,\n"), "NULL NULL NULL\n");
  EXPECT_EQ(load(",,\n1,a,2\n", {.header = false}), "NULL NULL NULL\n1 'a' 2.00\n");
  EXPECT_EQ(load("1,a,2\n,,\n", {.null_text = ""}), "1 'a' 2.00\nNULL NULL NULL\n");
}

TEST_F(Csv, RowsAboveTheHeaderAreNotTakenForATitle) {
  const std::string text = "1,,2\nid,name,price\n3,x,4\n";
  EXPECT_THAT(load(text), HasSubstr("could be a row above its header"));
  EXPECT_EQ(load(text, {.header = true}), "3 'x' 4.00\n");
  columns_ = {{"k", kVarchar}, {"v", kVarchar}};
  EXPECT_THAT(load("x,\nv,k\ny,z\n"), HasSubstr("could be a row above its header"));
  EXPECT_EQ(load("x,\nv,k\n", {.header = false}), "'x' NULL\n'v' 'k'\n");
}

TEST_F(Csv, WithOneColumnAnEmptyLineIsNull) {
  columns_ = {{"name", kVarchar}};
  EXPECT_EQ(load("name\na;b\n\nc\n"), "'a;b'\nNULL\n'c'\n");
  EXPECT_EQ(load("a;\nb;\n"), "'a;'\n'b;'\n");
  EXPECT_EQ(load("a|\nb|\n"), "'a'\n'b'\n");
  EXPECT_THAT(load("a,b\n"), HasSubstr("first row has 2 fields"));
}

TEST_F(Csv, ErrorsNameTheCauseAndTheLine) {
  const std::pair<std::string_view, const char*> cases[] = {
      {"id,name,price\n1,\"a\nb\",2\n\n2,c,10000\n",
       "in.csv', line 5: in column \"price\", \"10000\" is not a valid DECIMAL(6,2)"},
      {"1,a,2\n2,b\n", "line 2: expected 3 fields but found 2"},
      {"1,a,2\n2,\"b,3\n3,c,4\n", "line 2: a quote is never closed"},
      {"1,caf\xE9,2\n", "\"caf\\xe9\" is not valid UTF-8"},
      {"1|a|2|\n2|b|3|4\n", "line 2: \"4\" stands beyond the last column"},
      {"id,nmae,price\n1,a,2\n", "has no column \"name\"; its header has \"id\", \"nmae\""},
      {"id,name,NAME,name,price\n", "has 2 columns named \"name\""},
      {"a,b,c\n1,a,2\n", "a header must name the table's columns"},
      {"1,a\n", "first row has 2 fields separated by \",\" where the table has 3"},
      {"1,a,2\n2,\"b,3\n3,\"c,4\n", "line 2: the field \"\\\"b,3\\n3,\\\"c\" goes on after"},
      {"1,a,2\n2,\"b,3\n3,12\",4\n", "line 2: quotes join this line to line 3"},
      {"1,a,\"1,234\"\n", "with the option DECIMAL_SEPARATOR"},
      {"1;a;1,5\n2;b;1.5\n", "with the option DECIMAL_SEPARATOR"},
      {"\x1F\x8B", "compressed"},
      {"\xFF\xFEi", "UTF-16"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(load(text), HasSubstr(message));
  }
}

TEST_F(Csv, ManyBlocksKeepTheirOrderAndLineNumbers) {
  constexpr int kRows = 60'000;
  std::string text;
  std::string expected;
  for (int row = 0; row < kRows; ++row) {
    // The first row is longer than a block.
    const std::string name = std::string(row == 0 ? 3'000'000 : 400 + row % 90, 'x') + "\r\n,";
    text += fmt::format("{},\"{}\",1\r\n", row, name);
    expected += fmt::format("{} '{}' 1.00\n", row, name);
  }
  EXPECT_TRUE(load(text) == expected);
  EXPECT_THAT(load(text + "x,y,z\r\n"), HasSubstr(fmt::format("line {}:", 2 * kRows + 1)));
}

}  // namespace
}  // namespace crosswind
