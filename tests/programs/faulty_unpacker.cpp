// Preloaded, it makes libarchive and zlib fail as $FAULT says when they produce the text "faulty-content".
#include <dlfcn.h>
#include <sys/types.h>
#include <zlib.h>

#include <cstdlib>
#include <string_view>

namespace {

volatile bool forever = true;

void fail_on_marked(const void* bytes, std::size_t size) {
  if (!std::string_view(static_cast<const char*>(bytes), size).starts_with("faulty-content")) return;
  if (std::string_view(std::getenv("FAULT")) == "abort") std::abort();
  while (forever) {
  }
}

}  // namespace

extern "C" ssize_t archive_read_data(void* archive, void* out, std::size_t size) {
  const auto real = reinterpret_cast<decltype(&archive_read_data)>(dlsym(RTLD_NEXT, "archive_read_data"));
  const ssize_t count = real(archive, out, size);
  if (count > 0) fail_on_marked(out, static_cast<std::size_t>(count));
  return count;
}

extern "C" int inflate(z_streamp stream, int flush) {
  const Bytef* start = stream->next_out;
  const int result = reinterpret_cast<decltype(&inflate)>(dlsym(RTLD_NEXT, "inflate"))(stream, flush);
  fail_on_marked(start, static_cast<std::size_t>(stream->next_out - start));
  return result;
}
