#include "logs/writer_table.h"

#include "base/scanner.h"

namespace inquest {
namespace {

struct SplitKey {
  /// Each number is replaced by "#".
  std::string words;
  std::vector<std::string_view> numbers;

  explicit SplitKey(std::string_view key) {
    for (Scanner text(key); !text.done();) {
      words += text.take_while([](char c) { return !is_digit(c); });
      if (text.done()) break;
      numbers.push_back(text.digits());
      words += '#';
    }
  }
};

}  // namespace

std::string WriterTable::without_ignored(const std::string& key) const {
  const SplitKey parts(key);
  const auto ignored = ignored_.find(parts.words);
  if (ignored == ignored_.end() || ignored->second.size() != parts.numbers.size()) return key;
  std::string kept = parts.words;
  for (std::size_t i = 0; i < parts.numbers.size(); ++i) kept.append(ignored->second[i] ? "" : parts.numbers[i]) += ' ';
  return kept;
}

LogWriter* WriterTable::find(const std::string& key) const {
  const auto found = ignored_.empty() ? by_key_.find(key) : by_key_.find(without_ignored(key));
  return found != by_key_.end() ? found->second : nullptr;
}

LogWriter& WriterTable::add(const std::string& key, std::span<const LinePrefix> prefixes) {
  WriterSink& sink = sink_.add_writer(facts_of(prefixes));
  writers_.push_back({key, sink, WriterParser(sink_, sink, cache_, unread_)});
  return *(by_key_[without_ignored(key)] = &writers_.back());
}

bool WriterTable::differs_in_numbers(const LogWriter& writer, const std::string& key) {
  const SplitKey own(writer.key), other(key);
  return own.words == other.words && own.numbers.size() == other.numbers.size();
}

void WriterTable::ignore_differences(LogWriter& writer, const std::string& key) {
  const SplitKey own(writer.key), other(key);
  std::vector<bool>& ignored = ignored_[own.words];
  ignored.resize(own.numbers.size());
  for (std::size_t i = 0; i < ignored.size(); ++i) ignored[i] = ignored[i] || own.numbers[i] != other.numbers[i];
  by_key_[without_ignored(key)] = &writer;
}

}  // namespace inquest
