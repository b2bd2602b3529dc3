#include "input/remote_file.h"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <deque>
#include <thread>

#include "base/text.h"
#include "input/systemd_coredump.h"
#include "net/http_client.h"
#include "net/proxy.h"

namespace inquest {
namespace {

constexpr std::size_t block_size = 64 << 10;
constexpr std::size_t max_blocks_per_request = 128;
constexpr std::size_t max_cached_blocks = 512;
constexpr std::uint64_t max_download_size = 1ULL << 40;
constexpr int max_redirects = 5;
constexpr int max_attempts = 3;

std::string header_of(const HttpResponse& response, const std::string& name) {
  const auto found = response.headers.find(name);
  return found != response.headers.end() ? found->second : "";
}

Url redirected(const Url& from, const std::string& location) {
  const std::string folder = location.starts_with('/') ? "" : fmt::format("{}/", directory_name(from.path));
  const Url to = parse_url(is_url(location)             ? location
                           : location.starts_with("//") ? from.scheme + ":" + location
                                                        : from.origin() + folder + location);
  if (from.scheme == "https" && to.scheme != "https") fail("the server redirects from https to http");
  return to;
}

[[noreturn]] void fail_with_status(int status) {
  const bool is_denied = status == 400 || status == 401 || status == 403;
  fail("the server answered {}{}", status,
       status == 404 ? ": there is no such file"
       : is_denied   ? "; a signed link may have expired, or have been cut short"
                     : "");
}

/// The body of one response. It goes to a temporary file once it is longer than the range that was asked for.
struct ResponseBody {
  std::uint64_t expected_size = 0;
  std::string bytes;
  std::optional<File> overflow;
  std::uint64_t size = 0;

  void append(std::string_view piece) {
    size += piece.size();
    if (size > max_download_size) fail("it is larger than the limit of 1 TiB");
    bytes += piece;
    if (bytes.size() > expected_size) write_out();
  }

  void write_out() {
    if (!overflow) overflow = File::temporary();
    with_context("cannot write a temporary copy in TMPDIR", [&] { overflow->write(as_bytes(bytes)); });
    bytes.clear();
  }
};

class RemoteFile final : public ByteSource {
 public:
  explicit RemoteFile(const std::string& url) : url_(parse_url(url)) { fetch(0, 1); }

  std::size_t read_at(std::uint64_t offset, ByteSpan out) override {
    if (download_) return download_->read_at(offset, out);
    if (offset >= size_) return 0;
    return copy_from_blocks(offset, out, block_size, [&](std::uint64_t index) { return block(index); });
  }

  std::uint64_t size() override { return size_; }

  std::optional<Time> modified_time() const {
    std::tm parts{};
    if (strptime(modified_.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &parts) == nullptr) return std::nullopt;
    return timegm(&parts);
  }

 private:
  /// A reader that goes on where the last request ended gets twice as much each time.
  ByteView block(std::uint64_t index) {
    if (index * block_size >= size_) return {};
    if (!blocks_.contains(index)) {
      const bool goes_on = index == last_fetched_.end;
      fetch(index, goes_on ? std::min<std::uint64_t>(2 * last_fetched_.size(), max_blocks_per_request) : 1);
    }
    return as_bytes(blocks_.at(index));
  }

  HttpResponse request_once(Range range, ResponseBody& body) const {
    constexpr std::chrono::minutes deadline(9);
    Url url = url_;
    for (int redirects = 0; redirects <= max_redirects; ++redirects) {
      body = {.expected_size = range.size()};
      HttpResponse response = HttpClient(url, {.deadline = deadline, .proxy = proxy_for(url)})
                                  .send({.method = "GET",
                                         .headers = {{"Range", fmt::format("bytes={}-{}", range.start, range.end - 1)}},
                                         .sink = [&](std::string_view piece) { body.append(piece); }});
      if (response.status / 100 != 3 || !response.headers.contains("location")) return response;
      url = redirected(url, header_of(response, "location"));
    }
    fail("the server redirects more than {} times", max_redirects);
  }

  /// Object stores expect a client to try again after a broken connection, a 429 or a 5xx.
  HttpResponse request(Range range, ResponseBody& body) const {
    for (int attempt = 1;; ++attempt) {
      try {
        HttpResponse response = request_once(range, body);
        if (attempt == max_attempts || (response.status < 500 && response.status != 429)) return response;
      } catch (const DeadlinePassed&) {
        throw;
      } catch (const Error&) {
        if (attempt == max_attempts) throw;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(100 * attempt * attempt));
    }
  }

  /// Content-Range is "bytes FIRST-LAST/SIZE".
  static std::uint64_t checked_size(const HttpResponse& response, Range range, const ResponseBody& body) {
    const std::string given = header_of(response, "content-range");
    const std::int64_t size = parse_integer(given.substr(given.find('/') + 1)).value_or(0);
    range.end = std::min<std::uint64_t>(range.end, std::max<std::int64_t>(size, 0));
    if (range.size() == 0 || body.size != range.size() ||
        given != fmt::format("bytes {}-{}/{}", range.start, range.end - 1, size))
      fail("the server answered with another range than the one that was asked for");
    return size;
  }

  void fetch(std::uint64_t first, std::uint64_t count) {
    constexpr int partial_content = 206, range_not_satisfiable = 416;
    const bool is_first = size_ == 0;
    const Range range{first * block_size, (first + count) * block_size};
    ResponseBody body;
    const HttpResponse response = request(range, body);
    // An empty file has no range.
    if (is_first && response.status == range_not_satisfiable) return;
    if (!response.ok()) fail_with_status(response.status);
    if (is_first) {
      modified_ = header_of(response, "last-modified");
      version_ = header_of(response, "etag");
    }
    if (response.status != partial_content) {
      if (!is_first) fail("the server stopped answering with ranges");
      body.write_out();
      download_ = std::move(body.overflow);
      size_ = body.size;
      return;
    }
    const std::uint64_t size = checked_size(response, range, body);
    if (!is_first && (size != size_ || header_of(response, "etag") != version_))
      fail("the file changed on the server while it was being read");
    size_ = size;
    last_fetched_ = {first, first + count};
    keep(first, body.bytes);
  }

  void keep(std::uint64_t first, const std::string& bytes) {
    for (; oldest_first_.size() > max_cached_blocks; oldest_first_.pop_front()) blocks_.erase(oldest_first_.front());
    for (std::size_t at = 0; at < bytes.size(); at += block_size) {
      const std::uint64_t index = first + at / block_size;
      if (blocks_.try_emplace(index, bytes, at, block_size).second) oldest_first_.push_back(index);
    }
  }

  Url url_;
  std::uint64_t size_ = 0;
  std::string modified_;
  std::string version_;
  /// The whole file, if the server does not serve ranges.
  std::optional<File> download_;
  std::map<std::uint64_t, std::string> blocks_;
  std::deque<std::uint64_t> oldest_first_;
  /// In blocks.
  Range last_fetched_;
};

}  // namespace

bool is_url(std::string_view path) {
  const std::string start = to_lower(path.substr(0, 8));
  return start.starts_with("http://") || start == "https://";
}

std::string name_of_url(std::string_view url) {
  url = url.substr(0, url.find_first_of("?#"));
  const std::size_t host = std::min(url.find("://") + 3, url.size());
  const std::size_t at = url.substr(0, url.find('/', host)).rfind('@');
  return std::string(url.substr(0, host)) + percent_decoded(url.substr(at == std::string_view::npos ? host : at + 1));
}

OpenInput open_url(const std::string& url) {
  const auto file = std::make_shared<RemoteFile>(url);
  WrapperFacts facts = systemd_coredump_facts(name_of_url(url), {});
  facts.file_time = file->modified_time();
  return open_input(file, std::move(facts));
}

}  // namespace inquest
