// Takes one parsed statement through the stages: bind, optimize, execute, and write.
#pragma once

#include <memory>
#include <string_view>

#include "catalog/catalog.h"
#include "engine/answer.h"
#include "sql/binder.h"
#include "sql/statements.h"

namespace crosswind {

class StatementRunner {
 public:
  // `context` is over `settings`. The statement sees the tables as they are now.
  StatementRunner(std::string_view source, std::span<const Value> parameters, double parse_ms,
                  Catalog& catalog, Settings& settings, QueryContext& context);

  std::shared_ptr<const Answer> run(const sql::ast::Statement& statement);

 private:
  void perform(const sql::ast::QueryPtr& query);
  void perform(const sql::ast::Explain& explain);
  void perform(const sql::ast::CreateTable& create);
  void perform(const sql::ast::DropTable& drop);
  void perform(const sql::ast::Insert& insert);
  void perform(const sql::ast::Copy& copy);
  void perform(const sql::ast::Set& set);
  void perform(const sql::ast::Show& show);
  void perform(const sql::ast::ShowTables& show);

  // To be called straight after binding, whose time it records.
  void optimize_bound(sql::BoundQuery bound);
  std::vector<Chunk> execute_optimized();
  const Setting& setting_named(const sql::ast::Name& name) const;

  Stopwatch clock_;
  Catalog& catalog_;
  Settings& settings_;
  QueryContext& context_;
  std::shared_ptr<const Snapshot> snapshot_;
  std::vector<sql::SystemTable> system_tables_;
  sql::BindContext binding_;
  std::shared_ptr<Answer> answer_;
};

}  // namespace crosswind
