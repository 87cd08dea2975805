// Reads a bundle's JSON, trusting nothing in it.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <set>

#include "core/deep_stack.h"
#include "engine/bundle/json_place.h"
#include "engine/bundle/state.h"
#include "engine/replay/pins.h"
#include "engine/replay/value_codec.h"
#include "optimizer/estimate/statistics.h"
#include "sql/binder.h"
#include "sql/parser.h"
#include "sql/statements.h"

namespace crosswind {
namespace {

// Each takes about 250 bytes of memory, however few it takes of the file.
constexpr size_t kMostChunks = size_t{1} << 22;
// Each takes a bit.
constexpr uint64_t kMostRowsBesideDeleted = uint64_t{1} << 32;
constexpr uint64_t kMostShards = 1 << 16;

Type read_type(const JsonPlace& place) {
  const std::string text = place.text();
  return place.blamed([&] { return replay::decode_type(text); });
}

Value read_value(const JsonPlace& place, Type type) {
  if (place.is_null()) {
    return Value::null(type);
  }
  const std::string text = place.text();
  return type == kVarchar ? Value::text(text)
                          : place.blamed([&] { return Value::parse(type, text); });
}

Digest read_digest(const std::string& text, const JsonPlace& place) {
  Digest digest = 0;
  const char* end = text.data() + text.size();
  place.expect(text.size() == 16 && std::from_chars(text.data(), end, digest, 16).ptr == end,
               "is not a digest of 16 hexadecimal digits");
  return digest;
}

std::vector<std::string> read_texts(const JsonPlace& place) { return place.each(&JsonPlace::text); }

Numbers read_numbers(const JsonPlace& place) {
  return place.each([](const JsonPlace& one) { return one.number(kMostRows); });
}

std::vector<size_t> read_key(const JsonPlace& place, size_t columns) {
  return place.each([&](const JsonPlace& one) -> size_t { return one.integer(columns - 1); });
}

TableDefinition read_names(const JsonPlace& place) {
  TableDefinition table{.name = place["name"].text()};
  table.columns = place["columns"].each([](const JsonPlace& column) {
    return ColumnDefinition{column["name"].text(),
                            read_type(column["type"]),
                            column.flag("not_null"),
                            column.flag("any_case"),
                            column.has("refusal") ? column["refusal"].text() : "",
                            column.flag("searched")};
  });
  place.expect(!table.columns.empty(), "has no column");
  place["name"].expect(!table.name.empty() && QualifiedName::of(table.name).text() == table.name,
                       "is no table's name");
  return table;
}

TableDefinition read_view(const JsonPlace& place) {
  TableDefinition view = read_names(place);
  view.view = {place["text"].text(), place["renamed_columns"].integer(view.columns.size()),
               place["references"].each([](const JsonPlace& one) {
                 return ViewReference{one["position"].integer(kMostBundleBytes),
                                      one["table"].text(), read_texts(one["columns"])};
               })};
  const bool is_query = place["text"].blamed([&] {
    return on_deep_stack([&] {
      const auto statements = sql::parse(view.view->text);
      return statements.size() == 1 && std::holds_alternative<sql::ast::QueryPtr>(statements[0]);
    });
  });
  place["text"].expect(is_query, "is not one query");
  return view;
}

TableDefinition read_definition(const JsonPlace& place) {
  TableDefinition table = read_names(place);
  const size_t columns = table.columns.size();
  table.primary_key = read_key(place["primary_key"], columns);
  table.unique_keys =
      place["unique_keys"].each([&](const JsonPlace& key) { return read_key(key, columns); });
  table.partition_rows = place["partition_rows"].integer(UINT32_MAX);
  table.cluster_keys = read_texts(place["cluster_keys"]);
  table.segmentation = {read_texts(place["segment_keys"]),
                        static_cast<uint32_t>(place["shards"].integer(kMostShards)),
                        place.flag("replicated")};
  place["shards"].expect(table.segmentation.keys.empty() == (table.segmentation.shards == 0),
                         "does not fit the segment keys");
  place.blamed([&] {
    validate(table, {});
    return on_deep_stack([&] { return sql::bind_segment_keys(table); });
  });
  table.foreign_keys = place["foreign_keys"].each([&](const JsonPlace& key) {
    ForeignKey read{read_key(key["columns"], columns), key["table"].text(),
                    read_key(key["referenced_columns"], kMostChunks)};
    key.expect(!read.columns.empty() && read.columns.size() == read.referenced_columns.size(),
               "does not pair its columns");
    return read;
  });
  return table;
}

// Calls `read(element, partition)` for a list that has an element for each partition, if it is
// there.
template <class Read>
void for_each_partition(const JsonPlace& place, const char* name, size_t partitions,
                        const Read& read) {
  if (place.has(name)) {
    const JsonPlace list = place[name];
    list.expect(list.size() == partitions, "does not have one entry for each partition");
    for (size_t i = 0; i < partitions; ++i) {
      read(list.at(i), i);
    }
  }
}

void read_values(const JsonPlace& place, Type type, ColumnSummary& column) {
  const size_t partitions = column.chunks.size();
  for_each_partition(place, "min", partitions, [&](const JsonPlace& least, size_t i) {
    if (!least.is_null()) {
      const ValueBounds bounds{read_value(least, type), read_value(place["max"].at(i), type)};
      least.expect(!bounds.greatest.is_null() && !precedes(bounds.greatest, bounds.least),
                   "is not at or below its max");
      column.chunks[i].bounds = bounds;
    }
  });
  if (place.has("sample")) {
    place["sample"].expect(place["sample"].size() <= SampleRows().size(), "is too large");
    column.sample =
        place["sample"].each([&](const JsonPlace& one) { return read_value(one, type); });
  }
}

ColumnSummary read_counts(const JsonPlace& place, const std::vector<PartitionSummary>& partitions) {
  ColumnSummary column{place.flag("read"), place["distinct"].number(kMostRows),
                       place.flag("sorted"), place.flag("dictionary"),
                       std::vector<ChunkSummary>(partitions.size())};
  for_each_partition(place, "nulls", partitions.size(), [&](const JsonPlace& nulls, size_t i) {
    column.chunks[i].nulls = nulls.integer(partitions[i].rows);
  });
  for_each_partition(place, "ascends", partitions.size(), [&](const JsonPlace& sorted, size_t i) {
    column.chunks[i].sorted = sorted.boolean();
  });
  return column;
}

void check_samples(const JsonPlace& place, const TableSummary& table) {
  std::set<size_t> sizes;
  for (size_t position = 0; const ColumnDefinition& column : table.definition.columns) {
    if (column.refusal.empty()) {
      place.expect(table.columns.contains(position), "leaves out a column");
      sizes.insert(table.columns.at(position).sample.size());
    }
    ++position;
  }
  place.expect(sizes.size() <= 1, "has samples of different sizes");
}

class TableReader {
 public:
  explicit TableReader(bool anonymous) : anonymous_(anonymous) {}

  TableSummary read(const JsonPlace& place) {
    TableSummary table{.is_external = place.flag("external")};
    if (anonymous_) {
      table.identity = read_digest(place["digest"].text(), place["digest"]);
    } else {
      table.definition = read_definition(place["definition"]);
      table.identity = digest_of(table.definition);
    }
    const std::vector<ColumnDefinition>& columns = table.definition.columns;
    const JsonPlace statistics = place["statistics"];
    chunks_ += place["rows"].size() * std::max({columns.size(), statistics.size(), size_t{1}});
    place.expect(chunks_ <= kMostChunks,
                 fmt::format("brings the partitions times columns above {}", kMostChunks));
    read_partitions(place, table);
    for (size_t i = 0; i < statistics.size(); ++i) {
      const size_t position =
          statistics.at(i)["column"].integer(anonymous_ ? kMostChunks : columns.size() - 1);
      ColumnSummary& column = table.columns[position] =
          read_counts(statistics.at(i), table.partitions);
      if (!anonymous_) {
        read_values(statistics.at(i), columns[position].type, column);
      }
    }
    check_samples(statistics, table);
    return table;
  }

 private:
  void read_partitions(const JsonPlace& place, TableSummary& table) {
    std::vector<PartitionSummary>& partitions = table.partitions;
    partitions = place["rows"].each([](const JsonPlace& rows) {
      rows.expect(rows.integer(UINT32_MAX) > 0, "is zero");
      return PartitionSummary{static_cast<uint32_t>(rows.integer(UINT32_MAX))};
    });
    for_each_partition(place, "deleted", partitions.size(), [&](const JsonPlace& count, size_t i) {
      partitions[i].deleted = count.integer(partitions[i].rows);
      rows_beside_deleted_ += partitions[i].deleted > 0 ? partitions[i].rows : 0;
      count.expect(rows_beside_deleted_ <= kMostRowsBesideDeleted,
                   "brings the rows of partitions with deleted ones above 2^32");
    });
    const uint32_t shards =
        anonymous_ ? kMostShards : std::max(table.definition.segmentation.shards, 1U);
    for_each_partition(place, "shard", partitions.size(), [&](const JsonPlace& shard, size_t i) {
      partitions[i].shard = shard.integer(shards - 1);
    });
  }

  bool anonymous_;
  size_t chunks_ = 0;
  uint64_t rows_beside_deleted_ = 0;
};

// Keys may refer to tables that the bundle leaves out.
void check_references(const JsonPlace& place, const Bundle::State& bundle) {
  std::map<std::string, size_t> widths;
  for (const TableSummary& table : bundle.tables) {
    place.expect(widths.emplace(table.definition.name, table.definition.columns.size()).second,
                 "has two of one name");
  }
  for (const TableSummary& table : bundle.tables) {
    for (const ForeignKey& key : table.definition.foreign_keys) {
      place.expect(!widths.contains(key.table) ||
                       std::ranges::max(key.referenced_columns) < widths.at(key.table),
                   "has a foreign key to a column that is not there");
    }
  }
}

void read_schema_and_findings(const JsonPlace& root, Bundle::State& bundle) {
  check_references(root["tables"], bundle);
  bundle.views = root["views"].each(read_view);
  bundle.path = {root["database"].text(), read_texts(root["search_path"])};
  bundle.pins = root["pins"].each([](const JsonPlace& pin) {
    const std::string query = pin["query"].text();
    return Pin{static_cast<int64_t>(pin["id"].integer(INT64_MAX)),
               pin.blamed([&] { return replay::pin_key(query); }), pin["tables"].text(), query,
               pin["plan"].text()};
  });
  const JsonPlace findings = root["findings"];
  for (size_t i = 0; i < findings.size(); ++i) {
    const JsonPlace entry = findings.at(i);
    std::optional<Finding>& finding = bundle.answers.findings[entry["inquiry"].text()];
    if (entry.has("counts")) {
      finding = Finding{read_numbers(entry["counts"])};
      if (entry.has("rows")) {
        finding->rows = entry["rows"].number(kMostRows);
      }
      entry.expect(finding->rows || !finding->counts.empty(), "has no count");
    }
  }
  root["values"].for_each_member([&](const std::string& question, const JsonPlace& values) {
    bundle.answers.values[read_digest(question, values)] = values.each([](const JsonPlace& one) {
      return one.is_null() ? std::nullopt : std::optional(one.text());
    });
  });
}

BundleOptions read_form(const JsonPlace& root) {
  if (!root.has("format") || root["format"].text() != kBundleFormat) {
    throw Error(ErrorKind::Data, R"(it lacks "format": "{}")", kBundleFormat);
  }
  if (const uint64_t version = root["version"].integer(UINT64_MAX); version != kBundleVersion) {
    throw Error(ErrorKind::Data, "it has version {}, and this Crosswind reads version {}", version,
                kBundleVersion);
  }
  const std::string form = root["form"].text();
  root["form"].expect(form == "statistics" || form == "samples" || form == "anonymous",
                      "is none of statistics, samples and anonymous");
  return {.samples = form == "samples", .anonymous = form == "anonymous"};
}

}  // namespace

Bundle::State bundle_from_json(std::string_view json) {
  constexpr size_t kDeepest = 12;
  if (json.size() > kMostBundleBytes) {
    throw Error(ErrorKind::Data, "it is larger than {} MiB", kMostBundleBytes >> 20);
  }
  const JsonPlace root = JsonPlace::parse(json, kDeepest);
  Bundle::State bundle{read_form(root)};
  const bool anonymous = bundle.form.anonymous;
  root["settings"].for_each_member([&](const std::string& name, const JsonPlace& value) {
    bundle.settings[name] = value.text();
  });
  bundle.queries = root["queries"].each([&](const JsonPlace& query) {
    return BundledQuery{anonymous ? "" : query["name"].text(),
                        anonymous ? "" : query["text"].text(), query["fingerprint"].text()};
  });
  TableReader tables(anonymous);
  bundle.tables = root["tables"].each([&](const JsonPlace& table) { return tables.read(table); });
  if (!anonymous) {
    read_schema_and_findings(root, bundle);
  }
  root["cardinalities"].for_each_member([&](const std::string& question, const JsonPlace& numbers) {
    bundle.answers.cardinalities[read_digest(question, numbers)] = read_numbers(numbers);
  });
  return bundle;
}

}  // namespace crosswind
