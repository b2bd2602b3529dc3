#include "signature/function_name.h"

#include <gtest/gtest.h>

namespace inquest {
namespace {

TEST(BareName, KeepsOnlyWhatSurvivesARebuild) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"Tree::update(int) const [clone .cold]", "Tree::update"},
      {"parse.constprop.0.isra.0", "parse"},
      {"`anonymous namespace'::parse", "(anonymous namespace)::parse"},
      {"Table::`scalar deleting destructor'", "Table::`scalar deleting destructor'"},
      {"std::pair<int, long> Table<int, char const*>::get<3>(int)", "Table<int, char const*>::get<3>"},
      {"(anonymous namespace)::avoid_constraint(char const*)", "(anonymous namespace)::avoid_constraint"},
      {"void (anonymous namespace)::run<int>(int)", "(anonymous namespace)::run<int>"},
      {"serve(int)::{lambda(void*)#1}::operator()(void*) const", "serve::{lambda(void*)#1}::operator()"},
      {"Key::operator<(Key const&) const", "Key::operator<"},
      {"operator new(unsigned long)", "operator new"},
      {"name[abi:cxx11]()", "name"},
      {"pthread_cond_wait@@GLIBC_2.3.2", "pthread_cond_wait"},
      {"<F as Trait>::call", "<F as Trait>::call"},
      {"server+0x1234", "server+0x1234"},
  };
  for (const auto& [full, bare] : cases) EXPECT_EQ(bare_name(full), bare);
}

}  // namespace
}  // namespace inquest
