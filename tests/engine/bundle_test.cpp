#include "engine/bundle.h"

#include <gmock/gmock.h>

#include "engine/crosswind.h"

namespace crosswind {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Bundle, PlansWithoutTheDataAtAnySize) {
  const std::string query = "select k from t where k % 10 = 3";
  Connection with_data{Database()};
  with_data.sql("create table t as select k from generate_series(1, 500) as g(k)");
  const Bundle bundle = Bundle::parse(with_data.bundle({{"q", query}}).json());
  EXPECT_EQ(bundle.queries().at(0).fingerprint, plan_fingerprint(with_data.plan(query)));

  Connection without{Database()};
  without.use_bundle(bundle);
  EXPECT_EQ(without.plan(query), with_data.plan(query));
  EXPECT_THAT([&] { without.sql(query); }, ThrowsMessage<Error>(HasSubstr("no data")));

  Connection larger{Database()};
  larger.use_bundle(bundle, {.factor = 1000});
  EXPECT_THAT(larger.plan(query), HasSubstr(R"("estimated_rows":50000)"));
}

}  // namespace
}  // namespace crosswind
