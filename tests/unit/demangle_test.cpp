#include "binary/demangle.h"

#include <gtest/gtest.h>

#include <string>

namespace inquest {
namespace {

/// Each level is a template of the level below it, twice.
std::string doubling_msvc_name(int levels) {
  std::string type = "Vleaf@@";
  for (int level = 0; level < levels; ++level) type.insert(0, "V?$pair@").append("V1@@@");
  return "?f@@YAX" + type + "@Z";
}

/// Each argument is a tuple of the one before it, twice.
std::string doubling_rust_name(int levels) {
  constexpr std::string_view digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::string path = "INvC1a1f";
  std::size_t last = path.size();
  path += "TuuE";
  for (int level = 0; level < levels; ++level) {
    const std::string reference = {'B', digits[(last - 1) / digits.size()], digits[(last - 1) % digits.size()], '_'};
    last = path.size();
    path.append("T").append(reference).append(reference).append("E");
  }
  return "_R" + path + "E";
}

TEST(Demangle, KeepsAllOfANameThatHoldsANul) {
  const std::string name("_Z3foov\0bar", 11);
  EXPECT_EQ(demangle(name), name);
}

TEST(Demangle, ReadsNamesWithManyReferences) {
  EXPECT_EQ(demangle(doubling_msvc_name(1)), "f(class pair<class leaf, class leaf>)");
  EXPECT_EQ(demangle(doubling_rust_name(1)), "a::f::<((), ()), (((), ()), ((), ()))>");
  EXPECT_EQ(demangle("?f1234567890123456@@YAXH@Z"), "f1234567890123456(int)");
  EXPECT_TRUE(demangle(doubling_rust_name(8)).starts_with("a::f::<((), ()), "));
}

TEST(Demangle, LeavesANameThatDoublesAgainAndAgain) {
  for (const std::string& name : {doubling_msvc_name(60), doubling_rust_name(60)}) EXPECT_EQ(demangle(name), name);
}

}  // namespace
}  // namespace inquest
