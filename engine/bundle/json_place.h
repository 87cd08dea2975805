// A place in a JSON document that nobody vouches for. Whatever is not as the reader expects is an
// Error(Data) that names the place, as in `tables[2].rows[0] is not a whole number`.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace crosswind {

class JsonPlace {
 public:
  static JsonPlace parse(std::string_view text, size_t deepest);

  bool has(const char* key) const;
  JsonPlace operator[](const char* key) const;
  void for_each_member(
      const std::function<void(const std::string& key, const JsonPlace& value)>& visit) const;

  // Of a list.
  size_t size() const;
  JsonPlace at(size_t position) const;
  template <class Read>
  auto each(const Read& read) const {
    std::vector<std::invoke_result_t<Read, JsonPlace>> items;
    for (size_t i = 0; i < size(); ++i) {
      items.push_back(std::invoke(read, at(i)));
    }
    return items;
  }

  bool is_null() const;
  bool boolean() const;
  // False if there is no such member.
  bool flag(const char* key) const { return has(key) && (*this)[key].boolean(); }
  // Neither is negative.
  uint64_t integer(uint64_t most) const;
  double number(double most) const;
  // A string, or {"bytes": [numbers]}.
  std::string text() const;

  // `fault` goes on from the place's name.
  [[noreturn]] void fail(std::string_view fault) const;
  void expect(bool holds, std::string_view fault) const {
    if (!holds) {
      fail(fault);
    }
  }
  // Adds the place to any error of the work.
  template <class Work>
  auto blamed(const Work& work) const {
    try {
      return work();
    } catch (const Error& error) {
      fail(fmt::format("is faulty: {}", error.what()));
    }
  }

 private:
  JsonPlace(std::shared_ptr<const nlohmann::json> json, std::string name)
      : json_(std::move(json)), name_(std::move(name)) {}

  std::shared_ptr<const nlohmann::json> json_;  // It keeps the whole document.
  std::string name_;
};

}  // namespace crosswind
