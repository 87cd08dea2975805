#include "engine/bundle/playback.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "engine/bundle/scaling.h"

namespace crosswind {
namespace {

namespace ast = sql::ast;

constexpr double kMostWithheldValues = 1 << 16;

void add_columns_read(const Node& node, std::map<TablePtr, std::set<size_t>>& read) {
  const auto add = [&](const auto* reader) {
    if (reader != nullptr) {
      std::set<size_t>& positions = read[reader->table];
      for (const TableColumn& column : reader->columns) {
        positions.insert(column.index);
      }
      positions.erase(TableColumn::kRowId);
    }
  };
  add(node.as<Scan>());
  add(node.as<Fetch>());
  for (const NodePtr& input : node.inputs) {
    add_columns_read(*input, read);
  }
}

const TableDefinition& definition_in(const Contents& schema, const TableSummary& summary) {
  for (const auto& [name, table] : schema.tables) {
    const TableDefinition& definition = table->definition;
    if (definition.view || digest_of(definition) != summary.identity) {
      continue;
    }
    if (!summary.columns.empty() && summary.columns.rbegin()->first >= definition.columns.size()) {
      throw Error(ErrorKind::Data, "the bundle is damaged: \"{}\" has fewer columns", name);
    }
    return definition;
  }
  throw Error(
      ErrorKind::Binding,
      "an anonymous bundle holds no schema, and the one given lacks its table of {} rows, or "
      "defines that with other names, types or keys",
      summary.rows());
}

void add_table(TablePtr table, Contents& contents) {
  const QualifiedName name = QualifiedName::of(table->definition.name);
  if (!is_built_in_schema(name.schema)) {
    contents.databases[name.database].insert(name.schema);
  }
  contents.tables[table->definition.name] = std::move(table);
}

// Samples tell as much of a larger table. Nothing else that was recorded does.
RecordedAnswers answers_at_any_scale(const RecordedAnswers& answers) {
  RecordedAnswers kept;
  for (const auto& [inquiry, finding] : answers.findings) {
    if (finding && !finding->rows) {
      kept.findings[inquiry] = finding;
    }
  }
  return kept;
}

}  // namespace

std::map<TablePtr, std::set<size_t>> columns_read_by(const Plan& plan) {
  std::map<TablePtr, std::set<size_t>> read;
  add_columns_read(*plan.root, read);
  for (const NodePtr& shared : plan.shared) {
    add_columns_read(*shared, read);
  }
  return read;
}

Playback::Playback(const Bundle::State& bundle, const BundleScale& scale, const Contents& schema)
    : form_(bundle.form),
      answers_(changes_sizes(scale) ? answers_at_any_scale(bundle.answers) : bundle.answers) {
  if (form_.anonymous && changes_sizes(scale)) {
    throw Error(ErrorKind::Unsupported,
                "an anonymous bundle cannot be scaled: it holds estimates, and not the statistics "
                "that they came from");
  }
  Contents contents;
  contents.databases[std::string(kDefaultDatabase)].emplace(kDefaultSchema);
  for (const TableSummary& summary :
       form_.anonymous ? bundle.tables : scaled(bundle.tables, scale)) {
    const TableDefinition& definition =
        form_.anonymous ? definition_in(schema, summary) : summary.definition;
    std::set<size_t>& described = described_[definition.name];
    for (const auto& [position, column] : summary.columns) {
      if (column.is_read) {
        described.insert(position);
      }
    }
    add_table(stand_in_for(summary, definition), contents);
  }
  for (const TableDefinition& view : bundle.views) {
    add_table(std::make_shared<const Table>(Table{view}), contents);
  }
  for (const auto& [name, table] : schema.tables) {
    if (form_.anonymous && table->definition.view) {
      add_table(table, contents);
    }
  }
  Pins pins;
  for (const Pin& pin : bundle.pins) {
    pins.emplace(pin.key, pin);
  }
  contents.pins = std::make_shared<const Pins>(std::move(pins));
  contents_ = std::make_shared<const Contents>(std::move(contents));
}

void Playback::admit(const ast::Statement& statement) {
  const auto is_harmless = []<class Kind>(const Kind& kind) {
    if constexpr (std::is_same_v<Kind, ast::Explain>) {
      return !kind.analyze;
    } else {
      return std::is_same_v<Kind, ast::QueryPtr> || std::is_same_v<Kind, ast::Set> ||
             std::is_same_v<Kind, ast::Show> || std::is_same_v<Kind, ast::Describe> ||
             std::is_same_v<Kind, ast::Use> || std::is_same_v<Kind, ast::SetSearchPath> ||
             std::is_same_v<Kind, ast::LoadPlugin>;
    }
  };
  if (!std::visit(is_harmless, statement)) {
    refuse_to_run();
  }
}

void Playback::admit(const Plan& bound) {
  if (!columns_read_by(bound).empty()) {
    refuse_to_run();
  }
}

void Playback::refuse_to_run() {
  throw Error(ErrorKind::Unsupported,
              "this connection has a bundle and no data, so it can plan and EXPLAIN a query, but "
              "neither run one nor change a table");
}

std::optional<Finding> Playback::find(const std::string& inquiry, const Look& look) {
  if (const auto known = answers_.findings.find(inquiry); known != answers_.findings.end()) {
    return known->second;
  }
  // An anonymous bundle has its true counts among its cardinalities.
  if (const auto count = answers_.cardinalities.find(digest(inquiry));
      count != answers_.cardinalities.end() && count->second.size() == 1) {
    return Finding{.rows = count->second[0]};
  }
  std::optional<Finding> found = look();
  if (!found && !form_.anonymous) {
    gaps_.inquiries.insert(inquiry);
  }
  return found;
}

bool Playback::is_complete_on(Topic topic) const {
  return topic == Topic::Searches ||
         (form_.anonymous && (topic == Topic::Rows || topic == Topic::Partitions));
}

void Playback::settle(Topic topic, Digest question, Numbers& answer) {
  const auto known = answers_.cardinalities.find(question);
  if (known != answers_.cardinalities.end()) {
    answer = known->second;
  } else if (topic == Topic::Searches) {
    gaps_.searches = true;
  } else if (is_complete_on(topic)) {
    gaps_.cardinalities.insert(question);
  }
}

void Playback::settle(Digest question, std::vector<Value>& answer, const Placeholder& withheld) {
  if (const auto known = answers_.values.find(question); known != answers_.values.end()) {
    answer.clear();
    for (const std::optional<std::string>& text : known->second) {
      const Value null = withheld(answer.size());
      answer.push_back(text ? Value::parse(null.type(), *text) : null);
    }
  } else if (const auto count = answers_.cardinalities.find(question);
             count != answers_.cardinalities.end()) {
    if (count->second.size() != 1 || count->second[0] > kMostWithheldValues) {
      fail_misfit_answer();
    }
    answer.clear();
    while (static_cast<double>(answer.size()) < count->second[0]) {
      answer.push_back(withheld(answer.size()));
    }
    gaps_.values |= !answer.empty();
  }
}

void Playback::review(const Plan& plan, std::vector<std::string>& fallbacks) {
  if (!gaps_.inquiries.empty()) {
    fallbacks.push_back(fmt::format(
        "the bundle has no answer to {} of the estimator's questions about rows, such as \"{}\", "
        "so metadata was used",
        gaps_.inquiries.size(), *gaps_.inquiries.begin()));
  }
  if (!gaps_.cardinalities.empty()) {
    fallbacks.push_back(fmt::format(
        "the anonymous bundle lacks {} of the cardinalities asked for, so they were guessed from "
        "counts of rows and of distinct values",
        gaps_.cardinalities.size()));
  }
  if (gaps_.searches) {
    fallbacks.emplace_back("a bundle holds no search filters, so they skipped no partition");
  }
  if (gaps_.values) {
    fallbacks.emplace_back("the anonymous bundle withholds values that the plan shows as NULL");
  }
  std::set<std::string> undescribed;
  for (const auto& [table, positions] : columns_read_by(plan)) {
    const auto described = described_.find(table->definition.name);
    for (const size_t position : positions) {
      if (described != described_.end() && !described->second.contains(position)) {
        undescribed.insert(table->definition.name + '.' + table->definition.columns[position].name);
      }
    }
  }
  if (!undescribed.empty()) {
    fallbacks.push_back(
        fmt::format("the bundle has no bounds for {}, which none of its queries read",
                    fmt::join(undescribed, ", ")));
  }
}

}  // namespace crosswind
