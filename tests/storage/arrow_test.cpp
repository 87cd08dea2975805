// Parquet import and Arrow export.
#include <arrow/array.h>
#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/json/from_string.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/table.h>
#include <parquet/arrow/writer.h>

#include "storage/arrow_export.h"
#include "storage/external_rows.h"
#include "storage/file_import.h"
#include "tests/storage/fixtures.h"

namespace crosswind {
namespace {

using testing::HasSubstr;
using ArrowType = std::shared_ptr<arrow::DataType>;
using ArrowTable = std::shared_ptr<arrow::Table>;

std::shared_ptr<arrow::Array> array_of(const ArrowType& type, std::string_view json) {
  return arrow::json::ArrayFromJSONString(type, json).ValueOrDie();
}

ArrowTable exported(const std::vector<std::string>& names, const std::vector<Values>& columns) {
  std::vector<Type> types;
  for (const Values& values : columns) {
    types.push_back(values[0].type());
  }
  ArrowArrayStream stream;
  export_stream(names, types, std::make_shared<std::vector<Chunk>>(chunks_of(columns)), &stream);
  ArrowTable table = arrow::ImportRecordBatchReader(&stream).ValueOrDie()->ToTable().ValueOrDie();
  EXPECT_TRUE(table->ValidateFull().ok());
  return table;
}

class Parquet : public StorageTest {
 protected:
  void save(const ArrowTable& table, int64_t group_rows = 1000) {
    const auto file = arrow::io::FileOutputStream::Open(path_).ValueOrDie();
    const auto with_schema = parquet::ArrowWriterProperties::Builder().store_schema()->build();
    ASSERT_TRUE(parquet::arrow::WriteTable(*table, arrow::default_memory_pool(), file, group_rows,
                                           parquet::default_writer_properties(), with_schema)
                    .ok());
  }

  Partitions load(const std::vector<ColumnDefinition>& columns, uint32_t partition_rows = 1000) {
    return write(columns, partition_rows,
                 [&](PartitionWriter& writer) { import_file({path_}, writer); });
  }

  Values convert(const std::shared_ptr<arrow::Array>& array, Type to) {
    save(arrow::Table::Make(arrow::schema({arrow::field("x", array->type())}), {array}));
    return values_of(load({{"x", to}}), 0, to);
  }

  std::filesystem::path path_ = scratch_.path() / "in.parquet";
};

struct Conversion {
  ArrowType from;
  const char* json;
  Type to;
  std::vector<std::string> texts;
};

std::vector<Conversion> identical_types() {
  return {
      {arrow::boolean(), "[true, null, false]", kBoolean, {"true", "NULL", "false"}},
      {arrow::int16(), "[-32768, null, 32767]", kSmallInt, {"-32768", "NULL", "32767"}},
      {arrow::int32(), "[-2147483648, 7]", kInteger, {"-2147483648", "7"}},
      {arrow::int64(), "[9223372036854775807, null]", kBigInt, {"9223372036854775807", "NULL"}},
      {arrow::decimal128(15, 2), R"(["-1.25", null])", Type::decimal(15, 2), {"-1.25", "NULL"}},
      {arrow::decimal128(38, 0),
       R"(["-99999999999999999999999999999999999999"])",
       Type::decimal(38, 0),
       {"-" + std::string(38, '9')}},
      {arrow::float64(), "[0.1, null, -Inf]", kDouble, {"0.1", "NULL", "-Infinity"}},
      {arrow::date32(), "[-719162, 2932896]", kDate, {"0001-01-01", "9999-12-31"}},
      {arrow::timestamp(arrow::TimeUnit::MICRO),
       "[-1, null]",
       kTimestamp,
       {"1969-12-31 23:59:59.999999", "NULL"}},
      {arrow::utf8(),
       R"(["", null, "more than twelve é"])",
       kVarchar,
       {"", "NULL", "more than twelve é"}},
  };
}

TEST(ArrowExport, GivesEachTypeItsArrowForm) {
  for (const auto& [type, json, ours, texts] : identical_types()) {
    const auto column = exported({"x"}, {parse_all(ours, texts)})->column(0);
    EXPECT_TRUE(column->chunk(0)->Equals(array_of(type, json))) << column->ToString();
  }
}

TEST(ArrowExport, OfNoRowsHasTheSchema) {
  ArrowArrayStream stream;
  export_stream({"x"}, {kVarchar}, std::make_shared<std::vector<Chunk>>(1), &stream);
  const auto table = arrow::ImportRecordBatchReader(&stream).ValueOrDie()->ToTable().ValueOrDie();
  EXPECT_EQ(table->num_rows(), 0);
  EXPECT_EQ(table->schema()->ToString(), "x: string");
}

TEST_F(Parquet, ValuesConvertExactly) {
  std::vector<Conversion> cases = identical_types();
  cases.insert(
      cases.end(),
      {
          {arrow::uint8(), "[255]", kSmallInt, {"255"}},
          {arrow::uint64(),
           "[18446744073709551615]",
           Type::decimal(22, 2),
           {"18446744073709551615"}},
          {arrow::decimal128(9, 3), R"(["-1.500"])", Type::decimal(2, 1), {"-1.5"}},
          {arrow::decimal128(30, 25), R"(["0.1000000000000000000000000"])", kDouble, {"0.1"}},
          {arrow::float64(), "[0.07, null, 12]", Type::decimal(4, 2), {"0.07", "NULL", "12"}},
          {arrow::float64(), "[4611686018427387904.0]", kBigInt, {"4611686018427387904"}},
          {arrow::float32(), "[0.1]", Type::decimal(12, 11), {"0.1"}},
          {arrow::timestamp(arrow::TimeUnit::NANO),
           "[1000]",
           kTimestamp,
           {"1970-01-01 00:00:00.000001"}},
          {arrow::timestamp(arrow::TimeUnit::MILLI), "[-86400000]", kDate, {"1969-12-31"}},
          {arrow::date32(), "[1]", kTimestamp, {"1970-01-02"}},
          {arrow::utf8_view(), R"(["2024-02-29", null])", kDate, {"2024-02-29", "NULL"}},
          {arrow::large_utf8(), R"(["a", null])", kVarchar, {"a", "NULL"}},
          {arrow::dictionary(arrow::int8(), arrow::utf8()),
           R"(["a", null, "a"])",
           kVarchar,
           {"a", "NULL", "a"}},
          {arrow::null(), "[null]", kVarchar, {"NULL"}},
          {arrow::int32(), "[]", kInteger, {}},
      });
  for (const auto& [from, json, to, texts] : cases) {
    EXPECT_EQ(convert(array_of(from, json), to), parse_all(to, texts)) << from->ToString();
  }
}

TEST_F(Parquet, ValuesThatDoNotFitAreRefusedWithTheirPlace) {
  const Conversion cases[] = {
      {arrow::int32(),
       "[1, 32768]",
       kSmallInt,
       {"in.parquet', row 2, column \"x\": 32768 is out of range for SMALLINT"}},
      {arrow::uint64(), "[9223372036854775808]", kBigInt, {"out of range"}},
      {arrow::int64(), "[9223372036854775807]", Type::decimal(38, 30), {"out of range"}},
      {arrow::decimal128(9, 3), R"(["1.005"])", Type::decimal(9, 2), {"1.005 has more digits"}},
      {arrow::float64(), "[1.5]", kInteger, {"1.5 has more digits"}},
      {arrow::float64(), "[NaN]", kInteger, {"out of range"}},
      {arrow::date32(), "[2932897]", kDate, {"out of range"}},
      {arrow::timestamp(arrow::TimeUnit::NANO), "[1]", kTimestamp, {"more digits"}},

      {arrow::int32(), "[1]", kDate, {"int32 cannot be loaded as DATE"}},
      {arrow::list(arrow::int32()), "[[1]]", kInteger, {"cannot be loaded as INTEGER"}},
  };
  for (const Conversion& bad : cases) {
    EXPECT_THAT(error_of([&] { convert(array_of(bad.from, bad.json), bad.to); }),
                HasSubstr(bad.texts[0]));
  }
  const auto latin1 = arrow::MakeArrayFromScalar(arrow::BinaryScalar("\xFF"), 1).ValueOrDie();
  EXPECT_THAT(error_of([&] { convert(latin1, kVarchar); }),
              HasSubstr("row 1, column \"x\": \"\\xff\" is not valid UTF-8"));
}

TEST_F(Parquet, PartitionsAreFullAndInOrderWhateverTheRowGroups) {
  constexpr int64_t kRows = 450'000;
  const Values ids = generate(kInteger, kRows, [](int64_t i) { return i; });
  const Values names = generate(kVarchar, kRows, [](int64_t i) { return i % 7; });
  const ArrowTable table = exported({"NAME", "other", "Id"}, {names, names, ids});
  for (const int64_t group_rows : {999L, 130'000L, kRows}) {
    save(table, group_rows);
    const Partitions partitions = load({{"id", kInteger}, {"name", kVarchar}}, 61'440);
    ASSERT_EQ(partitions.size(), 8);
    EXPECT_EQ(partitions[7]->rows(), kRows % 61'440);
    EXPECT_TRUE(values_of(partitions, 0, kInteger) == ids);
    EXPECT_TRUE(values_of(partitions, 1, kVarchar) == names);
  }
}

TEST_F(Parquet, AFileThatChangesUnderAQueryIsAnError) {
  const auto table_of = [](const Values& values) { return exported({"x"}, {values}); };
  const Values before = parse_all(kInteger, {"1", "2"});
  save(table_of(before));
  QueryContext context(settings_);
  const ExternalRows early = read_parquet(path_, /*use_statistics=*/true, context);
  const ExternalRows late = read_parquet(path_, /*use_statistics=*/true, context);
  EXPECT_EQ(values_of(early.partitions, 0, kInteger), before);
  save(table_of(parse_all(kInteger, {"2", "1", "7"})));
  EXPECT_THAT(error_of([&] { late.partitions[0]->pin(0); }),
              HasSubstr("changed while it was read"));
  std::filesystem::remove(path_);
  EXPECT_THAT(error_of([&] { late.partitions[0]->pin(0); }), HasSubstr("No such file"));
}

TEST_F(Parquet, BadFilesAreNamed) {
  const auto load_y = [&] { load({{"y", kInteger}}); };
  EXPECT_THAT(error_of(load_y), HasSubstr("in.parquet': No such file"));
  save(exported({"x"}, {parse_all(kInteger, {"1"})}));
  EXPECT_THAT(error_of(load_y), HasSubstr("in.parquet' has no column \"y\""));
  std::filesystem::resize_file(path_, 50);
  EXPECT_THAT(error_of(load_y), HasSubstr("in.parquet' as Parquet"));
}

}  // namespace
}  // namespace crosswind
