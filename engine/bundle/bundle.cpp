#include "engine/bundle.h"

#include <fcntl.h>

#include <span>

#include "core/error.h"
#include "engine/bundle/state.h"
#include "storage/file.h"
#include "storage/file_export.h"

namespace crosswind {
namespace {

Bundle parse_named(std::string_view json, std::string_view name) {
  try {
    return Bundle(std::make_shared<const Bundle::State>(bundle_from_json(json)));
  } catch (const Error& error) {
    throw Error(ErrorKind::Data, "cannot use {} as a bundle: {}", name, error.what());
  }
}

}  // namespace

Bundle Bundle::parse(std::string_view json) { return parse_named(json, "the text"); }

Bundle Bundle::read(const std::filesystem::path& file) {
  // Opening a pipe would wait for a writer.
  const File source(file, O_RDONLY | O_NONBLOCK);
  const std::string name = fmt::format("'{}'", file.string());
  if (!std::filesystem::is_regular_file(file) || source.size() > kMostBundleBytes) {
    throw Error(ErrorKind::Data, "cannot use {} as a bundle: it is no file of at most {} MiB", name,
                kMostBundleBytes >> 20);
  }
  std::string json(source.size(), '\0');
  json.resize(source.read(0, std::as_writable_bytes(std::span(json))));
  return parse_named(json, name);
}

std::string Bundle::json() const { return bundle_to_json(*state_); }

void Bundle::write(const std::filesystem::path& file) const {
  const std::string text = json();
  replace_file(file, [&](File& out) { out.append(std::as_bytes(std::span(text))); });
}

bool Bundle::is_anonymous() const { return state_->form.anonymous; }

const std::vector<BundledQuery>& Bundle::queries() const { return state_->queries; }

}  // namespace crosswind
