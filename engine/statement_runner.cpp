#include "engine/statement_runner.h"

#include <nlohmann/json.hpp>

#include "engine/settings.h"
#include "exec/execute.h"

namespace crosswind {

namespace ast = sql::ast;

namespace sql {
TablePtr bind_table(const ast::Name& name, const BindContext& context);
}

StatementRunner::StatementRunner(std::string_view source, std::span<const Value> parameters,
                                 double parse_ms, Catalog& catalog, Settings& settings,
                                 QueryContext& context)
    : catalog_(catalog),
      settings_(settings),
      context_(context),
      snapshot_(catalog.snapshot()),
      system_tables_{settings_table(settings)},
      binding_{source, *snapshot_, system_tables_, parameters, &context},
      answer_(std::make_shared<Answer>(
          Answer{.budget = context.share_budget(), .parse_ms = parse_ms})) {}

std::shared_ptr<const Answer> StatementRunner::run(const ast::Statement& statement) {
  std::visit([&](const auto& kind) { perform(kind); }, statement);
  answer_->total_ms = answer_->parse_ms + clock_.milliseconds();
  return answer_;
}

void StatementRunner::optimize_bound(sql::BoundQuery bound) {
  answer_->bind_ms = clock_.milliseconds();
  QueryProfile& query = answer_->query.emplace();
  query.order_by = std::move(bound.order_by);
  query.plan = optimize(std::move(bound.plan), context_, query.optimizer);
  answer_->optimize_ms = clock_.milliseconds() - answer_->bind_ms;
}

std::vector<Chunk> StatementRunner::execute_optimized() {
  QueryProfile& query = *answer_->query;
  return execute(query.plan, context_, query.execution.emplace());
}

void StatementRunner::perform(const ast::QueryPtr& query) {
  optimize_bound(sql::bind_query(*query, binding_));
  answer_->chunks = execute_optimized();
  for (const ResultColumn& result : answer_->query->plan.result) {
    answer_->names.push_back(result.name);
    answer_->types.push_back(result.column.type);
  }
}

void StatementRunner::perform(const ast::Explain& explain) {
  optimize_bound(sql::bind_query(*explain.query, binding_));
  if (explain.analyze) {
    execute_optimized();
  }
  answer_->total_ms = answer_->parse_ms + clock_.milliseconds();
  answer_->set_text_rows(
      {"plan"}, {{explain.json ? json_text(answer_->profile_json()) : answer_->profile_text()}});
}

void StatementRunner::perform(const ast::CreateTable& create) {
  if (create.if_not_exists && snapshot_->contains(create.name.text)) {
    return;
  }
  sql::BoundCreateTable bound = sql::bind_create_table(create, binding_);
  std::vector<Chunk> rows;
  if (bound.rows) {
    optimize_bound({std::move(*bound.rows)});
    rows = execute_optimized();
  }
  catalog_.create_table(std::move(bound.definition), rows, context_);
}

void StatementRunner::perform(const ast::DropTable& drop) {
  if (!drop.if_exists || snapshot_->contains(drop.name.text)) {
    catalog_.drop_table(sql::bind_table(drop.name, binding_)->definition.name, &context_);
  }
}

void StatementRunner::perform(const ast::Insert& insert) {
  optimize_bound({sql::bind_insert(insert, binding_)});
  catalog_.insert(sql::bind_table(insert.table, binding_)->definition, execute_optimized(),
                  context_);
}

void StatementRunner::perform(const ast::Copy& copy) {
  catalog_.copy_from(copy.table.text, sql::bind_copy(copy, binding_), context_);
}

const Setting& StatementRunner::setting_named(const ast::Name& name) const {
  return *sql::showing_errors_in(binding_.source, [&] {
    return sql::at(name.position, [&] { return &find_setting(name.text); });
  });
}

void StatementRunner::perform(const ast::Set& set) {
  if (set.name.text.empty()) {
    settings_ = {};
  } else if (set.value) {
    settings_.set(setting_named(set.name), *set.value);
  } else {
    settings_.reset(setting_named(set.name));
  }
}

void StatementRunner::perform(const ast::Show& show) {
  if (!show.name.text.empty()) {
    answer_->set_text_rows({show.name.text}, {{settings_.text(setting_named(show.name))}});
    return;
  }
  std::vector<std::vector<std::string>> rows;
  for (const Setting* setting : all_settings()) {
    rows.push_back({setting->name, settings_.text(*setting), setting->help});
  }
  answer_->set_text_rows({"name", "value", "help"}, rows);
}

void StatementRunner::perform(const ast::ShowTables&) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& [name, table] : *snapshot_) {
    rows.push_back({name});
  }
  answer_->set_text_rows({"name"}, rows);
}

}  // namespace crosswind
