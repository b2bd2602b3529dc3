// With -DLIBRARY, routines to find; without, a program that calls them.

#if defined(__clang__)
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa))
#endif

#ifndef RATE
#define RATE 7919
#endif

extern "C" int post_entry(const int* entry);

#ifdef LIBRARY

int entries_posted;

static inline int weigh(const int* entry) {
  return entry[3] * RATE;  // fault
}

extern "C" OPAQUE int balance(const int* entry) {
  const int weight = weigh(entry);  // inlined call
  entries_posted += weight;
  return (weight ^ 0x5a17) + entry[weight & 7] * 31;
}

extern "C" OPAQUE int post_entry(const int* entry) {
  return balance(entry + 1);
}

extern "C" OPAQUE int audit_debit(const int* entry) {
  return (entry[1] * 104729 + entry[2]) ^ entry[9] ^ 0x1357;
}

extern "C" OPAQUE int audit_credit(const int* entry) {
  return (entry[1] * 104729 + entry[2]) ^ entry[9] ^ 0x1357;
}

#else

struct Book {
  virtual int close(const int* entry);
};

OPAQUE int Book::close(const int* entry) {
  return post_entry(entry) + 1;
}

Book book;
Book* volatile open_book = &book;
const int* volatile first_entry;

int main() {
  return open_book->close(first_entry);
}

#endif
