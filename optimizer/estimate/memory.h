// What one connection's estimators have derived from tables, kept until one of those is written to.
// It keeps no table alive.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "catalog/table.h"

namespace crosswind {

class EstimationMemory {
 public:
  // What is kept under the key, if it was derived from these very tables; otherwise `derive()`,
  // which is then kept. A key must always be used with one type.
  template <class Derive>
  auto recall(const std::string& key, std::span<const TablePtr> tables, const Derive& derive) {
    using Derived = decltype(derive());
    if (std::shared_ptr<void> known = find(key, tables)) {
      return std::static_pointer_cast<Derived>(std::move(known));
    }
    auto derived = std::make_shared<Derived>(derive());
    keep(key, tables, derived);
    return derived;
  }

 private:
  struct Entry {
    std::vector<std::weak_ptr<const Table>> tables;
    std::shared_ptr<void> derived;
  };

  std::shared_ptr<void> find(const std::string& key, std::span<const TablePtr> tables) const;
  void keep(const std::string& key, std::span<const TablePtr> tables,
            std::shared_ptr<void> derived);

  std::unordered_map<std::string, Entry> entries_;
  size_t next_sweep_ = 0;  // The number of entries at which the stale ones are dropped.
};

}  // namespace crosswind
