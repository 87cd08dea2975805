#include "engine/bundle/json_place.h"

#include <nlohmann/json.hpp>

namespace crosswind {
namespace {

using Json = nlohmann::json;

// The parser could tell the depth too, but with a callback it takes quadratic time.
void check_depth(std::string_view text, size_t deepest) {
  size_t depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (in_string) {
      in_string = text[i] != '"';
      i += text[i] == '\\' ? 1 : 0;
    } else if (text[i] == '"') {
      in_string = true;
    } else if ((text[i] == '[' || text[i] == '{') && ++depth > deepest) {
      throw Error(ErrorKind::Data, "it is nested over {} deep", deepest);
    } else if ((text[i] == ']' || text[i] == '}') && depth > 0) {
      --depth;
    }
  }
}

}  // namespace

JsonPlace JsonPlace::parse(std::string_view text, size_t deepest) {
  check_depth(text, deepest);
  try {
    return {std::make_shared<const Json>(Json::parse(text)), ""};
  } catch (const Json::parse_error& error) {
    throw Error(ErrorKind::Data, "it is not JSON, or is cut short, at byte {}", error.byte);
  } catch (const Json::out_of_range&) {
    throw Error(ErrorKind::Data, "it has a number too large for a double");
  }
}

bool JsonPlace::has(const char* key) const { return json_->contains(key); }

JsonPlace JsonPlace::operator[](const char* key) const {
  if (!has(key)) {
    fail(fmt::format("lacks \"{}\"", key));
  }
  return {{json_, &json_->at(key)}, name_.empty() ? key : name_ + '.' + key};
}

void JsonPlace::for_each_member(
    const std::function<void(const std::string& key, const JsonPlace& value)>& visit) const {
  expect(json_->is_object(), "is not an object");
  for (const auto& [key, value] : json_->get_ref<const Json::object_t&>()) {
    visit(key, {{json_, &value}, name_ + '.' + key});
  }
}

size_t JsonPlace::size() const {
  expect(json_->is_array(), "is not a list");
  return json_->size();
}

JsonPlace JsonPlace::at(size_t position) const {
  expect(position < size(), "is too short");
  return {{json_, &json_->at(position)}, fmt::format("{}[{}]", name_, position)};
}

bool JsonPlace::is_null() const { return json_->is_null(); }

bool JsonPlace::boolean() const {
  expect(json_->is_boolean(), "is neither true nor false");
  return json_->get<bool>();
}

uint64_t JsonPlace::integer(uint64_t most) const {
  if (!json_->is_number_unsigned() || json_->get<uint64_t>() > most) {
    fail(fmt::format("is not a whole number from 0 to {}", most));
  }
  return json_->get<uint64_t>();
}

double JsonPlace::number(double most) const {
  if (!json_->is_number() || json_->get<double>() < 0 || json_->get<double>() > most) {
    fail(fmt::format("is not a number from 0 to {}", most));
  }
  return json_->get<double>();
}

std::string JsonPlace::text() const {
  if (has("bytes")) {
    const std::vector<uint64_t> bytes =
        (*this)["bytes"].each([](const JsonPlace& byte) { return byte.integer(UINT8_MAX); });
    return {bytes.begin(), bytes.end()};
  }
  expect(json_->is_string(), "is not a string");
  return json_->get<std::string>();
}

void JsonPlace::fail(std::string_view fault) const {
  throw Error(ErrorKind::Data, "{} {}", name_.empty() ? "it" : name_, fault);
}

}  // namespace crosswind
