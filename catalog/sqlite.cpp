#include "catalog/sqlite.h"

#include <sqlite3.h>

#include "core/error.h"

namespace crosswind {

Sqlite::Sqlite(std::string path) : path_(std::move(path)), handle_(nullptr, sqlite3_close) {
  sqlite3* handle = nullptr;
  const int result = sqlite3_open(path_.c_str(), &handle);
  handle_.reset(handle);
  check(result);
  // Others hold SQLite's locks only while they read or commit metadata.
  constexpr int kPatienceMs = 30'000;
  check(sqlite3_busy_timeout(handle, kPatienceMs));
}

void Sqlite::run_script(const std::string& sql) {
  check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

int64_t Sqlite::integer(const char* sql) const {
  Statement statement = query(sql);
  ensure(statement.next(), "a catalog query gave no row");
  return statement.integer(0);
}

void Sqlite::check(int result) const {
  if (result != SQLITE_OK && result != SQLITE_ROW && result != SQLITE_DONE) {
    throw Error(ErrorKind::Storage, "cannot use the catalog '{}': {}", path_,
                sqlite3_errmsg(handle_.get()));
  }
}

Sqlite::Statement::Statement(const Sqlite& database, const char* sql)
    : database_(database), handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* handle = nullptr;
  database.check(sqlite3_prepare_v2(database.handle_.get(), sql, -1, &handle, nullptr));
  handle_.reset(handle);
}

bool Sqlite::Statement::next() {
  const int result = sqlite3_step(handle_.get());
  database_.check(result);
  return result == SQLITE_ROW;
}

int64_t Sqlite::Statement::integer(int column) const {
  return sqlite3_column_int64(handle_.get(), column);
}

std::string Sqlite::Statement::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
  return {data, data + sqlite3_column_bytes(handle_.get(), column)};
}

void Sqlite::Statement::bind(int parameter, int64_t value) {
  database_.check(sqlite3_bind_int64(handle_.get(), parameter, value));
}

void Sqlite::Statement::bind(int parameter, std::string_view text) {
  database_.check(sqlite3_bind_text64(handle_.get(), parameter, text.data(), text.size(),
                                      SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Sqlite::Statement::bind(int parameter, std::span<const std::byte> blob) {
  database_.check(
      sqlite3_bind_blob64(handle_.get(), parameter, blob.data(), blob.size(), SQLITE_TRANSIENT));
}

Sqlite::Transaction::Transaction(Sqlite& database, Kind kind) : database_(database) {
  database.run(kind == Write ? "begin immediate" : "begin");
}

Sqlite::Transaction::~Transaction() {
  if (sqlite3* handle = database_.handle_.get(); sqlite3_get_autocommit(handle) == 0) {
    sqlite3_exec(handle, "rollback", nullptr, nullptr, nullptr);
  }
}

}  // namespace crosswind
