// Crashes whose bad value has a known origin. tests/origins/known_origins.py has the answers.

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "separate.h"

// With this, the compiler may clone the functions and move constants into them.
#ifdef ONLY_NOINLINE
#undef SEPARATE
#define SEPARATE [[gnu::noinline]] static
#endif

struct Address {
  long zip = 94110;
};

struct Customer {
  long id = 7;
  int tier = 2;
  Address* address = new Address;
  std::string name = "Ada";
};

struct Line {
  long quantity = 1;
  Customer* buyer = new Customer;
  long price = 5;
};

struct Handler {
  virtual ~Handler() = default;
  virtual int handle() { return 1; }
  long calls = 0;
};

struct Record {
  long serial = 0;
  Customer* author = new Customer;
};

struct Audited {
  long audits = 0;
  Customer* auditor = new Customer;
};

struct Node {
  Node* next = nullptr;
  long value = 0;
};

namespace shipping {
struct Label {
  char code[8] = "A1";
  Customer* recipient = new Customer;
};
}  // namespace shipping

SEPARATE int on_shipped(int code) {
  return code + 1;
}

struct Order : Record, Audited {
  Customer* customer = new Customer;
  Customer* payer = new Customer;
  shipping::Label label;
  const char* note = "fragile";
  char* buffer = new char[64];
  long* counts = new long[8]();
  Customer* watchers[4] = {new Customer, new Customer, new Customer, new Customer};
  std::unique_ptr<Customer> owner = std::make_unique<Customer>();
  std::shared_ptr<Customer> agent = std::make_shared<Customer>();
  std::vector<Customer*> contacts = {new Customer, new Customer, new Customer};
  std::vector<Line> lines = std::vector<Line>(3);
  std::vector<std::unique_ptr<Customer>> guests;
  std::vector<long> history;
  std::array<Customer*, 2> signers = {new Customer, new Customer};
  std::list<Customer*> queue = {new Customer, new Customer};
  std::map<int, Customer*> by_id = {{1, new Customer}, {2, new Customer}};
  Node* first = new Node{new Node};
  Handler* handler = new Handler;
  int (*callback)(int) = on_shipped;
  int parcels = 2;
  union {
    Customer* person;
    Address* place;
  } target = {new Customer};
};

struct Settings {
  long level = 1;
  Customer* admin = nullptr;
};

Customer* current_customer = nullptr;
std::unique_ptr<Customer> default_customer;
Customer* regulars[4] = {};
Settings settings;
int (*shutdown_hook)(int) = nullptr;
int (*operations[3])(int) = {on_shipped, nullptr, on_shipped};
int shard_count = 0;
thread_local Customer* session_customer = nullptr;
namespace billing {
Customer* payee = nullptr;
}

volatile long sink;

SEPARATE void pause_briefly() {
  sink = sink + 1;
}
SEPARATE int tier_of(const Customer* customer) {
  return customer->tier;
}
SEPARATE int relay(int bonus, const Customer* who) {
  pause_briefly();
  return tier_of(who) + bonus;
}
SEPARATE int relay_by_tail_call(const Order* order) {
  return tier_of(order->customer);
}
SEPARATE int eighth(long a, long b, long c, long d, long e, long f, long g, long h, const Customer* who) {
  sink = a + b + c + d + e + f + g + h;
  return who->tier;
}
SEPARATE long zip_of(Address* const* address) {
  return (*address)->zip;
}
SEPARATE int tier_by_reference(const std::unique_ptr<Customer>& who) {
  return who->tier;
}
SEPARATE Customer* find_customer(int id) {
  return id > 0 ? new Customer : nullptr;
}
SEPARATE std::unique_ptr<Customer> load_customer(int id) {
  return id > 0 ? std::make_unique<Customer>() : nullptr;
}
SEPARATE int count_shards() {
  return static_cast<int>(sink);
}
SEPARATE int share(int total, int parts) {
  return total / parts;
}
SEPARATE int notify(int (*listener)(int)) {
  return listener(1) + 1;
}
inline int inlined_tier(const Customer* customer) {
  return customer->tier;
}

// Each of these is one crash. They use their result, so that none ends with a tail call by accident.

SEPARATE long member(Order* order) {
  return order->customer->tier;
}
SEPARATE long member_written(Order* order) {
  return order->customer->id = 3;
}
SEPARATE long ship(Order* order) {
  return tier_of(order->customer) + 1;
}
SEPARATE long two_calls_down(Order* order) {
  return relay(1, order->customer) + 1;
}
SEPARATE long tail_call(Order* order) {
  return relay_by_tail_call(order) + 1;
}
SEPARATE long on_the_stack(Order* order) {
  return eighth(1, 2, 3, 4, 5, 6, 7, 8, order->customer) + 1;
}
SEPARATE long inlined(Order* order) {
  return inlined_tier(order->customer) + 1;
}
SEPARATE long kept_across_calls(Order* order) {
  const Customer* customer = order->customer;
  std::puts("shipping");
  pause_briefly();
  return customer->tier;
}
SEPARATE long inner_object(Order* order) {
  return static_cast<long>(order->customer->name.size());
}
SEPARATE long chain(Order* order) {
  return order->customer->address->zip;
}
SEPARATE long through_pointer(Order* order) {
  return zip_of(&order->customer->address) + 1;
}
SEPARATE long first_base(Order* order) {
  return order->author->tier;
}
SEPARATE long second_base(Order* order) {
  return order->auditor->tier;
}
SEPARATE long nested(Order* order) {
  return order->label.recipient->tier;
}
SEPARATE long one_of_two(Order* order) {
  return (hide(true) ? order->payer : order->customer)->tier;
}
SEPARATE long unique(Order* order) {
  return order->owner->tier;
}
SEPARATE long unique_by_reference(Order* order) {
  return tier_by_reference(order->owner) + 1;
}
SEPARATE long shared(Order* order) {
  return order->agent->tier;
}
SEPARATE long empty_vector(Order* order) {
  return order->history[hide(2)];
}
SEPARATE long indexed(Order* order) {
  return order->counts[hide(3)];
}
SEPARATE long summed(Order* order) {
  long total = 0;
  for (const long *at = order->counts, *end = at + hide(8); at != end; ++at) total += *at;
  return total;
}
SEPARATE long list_walk(Order* order) {
  const Node* node = order->first;
  while (node->value != 42) node = node->next;
  return reinterpret_cast<long>(node);
}
SEPARATE long in_vector_of_structs(Order* order) {
  long total = 0;
  for (const Line& line : order->lines) total += line.buyer->tier;
  return total;
}
SEPARATE long local_struct(Order* /*order*/) {
  Settings own;
  hide(&own);
  return own.admin->tier;
}
SEPARATE long global_struct(Order* /*order*/) {
  return settings.admin->tier;
}
SEPARATE long in_strlen(Order* order) {
  return static_cast<long>(std::strlen(order->note)) + 1;
}
SEPARATE long in_strcmp(Order* order) {
  return std::strcmp(hide("urgent"), order->note) == 0 ? 1 : 2;
}
SEPARATE long in_memcpy(Order* order) {
  std::memcpy(order->buffer, "0123456789012345678901234567890123456789", hide(40U));
  return order->parcels;
}
SEPARATE long freed(Order* order) {
  return order->first->next->value;
}
SEPARATE long virtual_call(Order* order) {
  return order->handler->handle() + 1;
}
SEPARATE long callback(Order* order) {
  return order->callback(1) + 1;
}
SEPARATE long callback_passed(Order* order) {
  return notify(order->callback) + 1;
}
SEPARATE int callback_last(Order* order) {
  return order->callback(1);
}
SEPARATE long divisor(Order* order) {
  return hide(100) / order->parcels;
}
SEPARATE long divisor_passed(Order* order) {
  return share(100, order->parcels) + 1;
}

SEPARATE long global(Order* /*order*/) {
  return current_customer->tier;
}
SEPARATE long global_passed(Order* /*order*/) {
  return tier_of(billing::payee) + 1;
}
SEPARATE long global_unique(Order* /*order*/) {
  return default_customer->tier;
}
SEPARATE long global_of_thread(Order* /*order*/) {
  return session_customer->tier;
}
SEPARATE long global_callback(Order* /*order*/) {
  return shutdown_hook(1) + 1;
}
SEPARATE long global_divisor(Order* /*order*/) {
  return hide(100) % shard_count;
}

SEPARATE long global_element(Order* /*order*/) {
  return regulars[hide(2)]->tier;
}
SEPARATE long callback_element(Order* /*order*/) {
  return operations[hide(1)](1) + 1;
}
SEPARATE long member_element(Order* order) {
  long total = 0;
  for (int i = 0; i < hide(4); ++i) total += order->watchers[i]->tier;
  return total;
}
SEPARATE long vector_element(Order* order) {
  return order->contacts[hide(1)]->tier;
}
SEPARATE long vector_loop(Order* order) {
  long total = 0;
  for (const Customer* contact : order->contacts) total += tier_of(contact);
  return total;
}
SEPARATE long vector_of_unique(Order* order) {
  return order->guests.back()->tier;
}
SEPARATE long array_element(Order* order) {
  return order->signers[hide(1)]->tier;
}
SEPARATE long list_element(Order* order) {
  return order->queue.front()->tier;
}
SEPARATE long map_element(Order* order) {
  return order->by_id[hide(3)]->tier;
}

SEPARATE long returned(Order* /*order*/) {
  return find_customer(hide(0))->tier;
}
SEPARATE long returned_and_passed(Order* /*order*/) {
  const Customer* found = find_customer(hide(0));
  pause_briefly();
  return relay(1, found) + 1;
}
SEPARATE long returned_unique(Order* /*order*/) {
  const std::unique_ptr<Customer> loaded = load_customer(hide(0));
  return loaded->tier;
}
SEPARATE long returned_by_libc(Order* /*order*/) {
  return static_cast<long>(std::strlen(std::getenv("NOT_SET"))) + 1;
}
SEPARATE long returned_by_strchr(Order* order) {
  return std::strchr(order->note, hide('='))[1] == 'x' ? 1 : 2;
}
SEPARATE long returned_divisor(Order* /*order*/) {
  return share(100, count_shards()) + 1;
}

SEPARATE long constant(Order* /*order*/) {
  return tier_of(nullptr) + 1;
}
SEPARATE long constant_two_up(Order* /*order*/) {
  return relay(1, nullptr) + 1;
}
SEPARATE long constant_wild(Order* /*order*/) {
  return tier_of(reinterpret_cast<Customer*>(0xdeadbeef)) + 1;
}
SEPARATE long constant_callback(Order* /*order*/) {
  return notify(nullptr) + 1;
}
SEPARATE long constant_divisor(Order* /*order*/) {
  return share(100, 0) + 1;
}

// In these the dump cannot show the origin, or no pointer was bad at its source.

SEPARATE long either(Order* order) {
  const Customer* chosen = nullptr;
  if (hide(true)) {
    chosen = find_customer(hide(0));
  } else {
    chosen = order->customer;
    pause_briefly();
  }
  return tier_of(chosen) + 1;
}
SEPARATE long in_union(Order* order) {
  return *reinterpret_cast<long*>(order->target.place);
}
SEPARATE long bad_index(Order* order) {
  return order->counts[hide(0x123456789aL)];
}
SEPARATE long overrun(Order* order) {
  for (volatile char* at = order->buffer;; ++at) sink = static_cast<unsigned char>(*at);
}

template <typename T>
void set_bits(T*& pointer, std::uintptr_t bits) {
  pointer = reinterpret_cast<T*>(bits);
}

/// Spoils one thing in the order.
SEPARATE void spoil(Order& order, std::string_view what) {
  if (what == "customer") order.customer = nullptr;
  if (what == "payer") order.payer = nullptr;
  if (what == "address") order.customer->address = nullptr;
  if (what == "author") order.author = nullptr;
  if (what == "auditor") order.auditor = nullptr;
  if (what == "recipient") order.label.recipient = nullptr;
  if (what == "owner") order.owner.reset();
  if (what == "agent") order.agent.reset();
  if (what == "note") order.note = nullptr;
  if (what == "buffer") order.buffer = nullptr;
  if (what == "counts") order.counts = nullptr;
  if (what == "buyer") order.lines[1].buyer = nullptr;
  if (what == "watcher") order.watchers[2] = nullptr;
  if (what == "contact") order.contacts[1] = nullptr;
  if (what == "guest") order.guests.resize(2);
  if (what == "signer") order.signers[1] = nullptr;
  if (what == "queue") order.queue.front() = nullptr;
  if (what == "handler") order.handler = nullptr;
  if (what == "callback") order.callback = nullptr;
  if (what == "parcels") order.parcels = 0;
  if (what == "target") order.target.place = nullptr;
  if (what == "wild") set_bits(order.customer, 0x123456789a0);
  if (what == "poison") set_bits(order.customer, 0x5a5a5a5a5a5a5a5a);
  if (what == "flipped") set_bits(order.customer, reinterpret_cast<std::uintptr_t>(order.customer) ^ 1ULL << 41);
  if (what == "wild-callback") set_bits(order.callback, 0x123456789a0);
  if (what == "text") std::memcpy(hide(order.label.code), "express delivery", 16);
  if (what == "freed") delete order.first;
  if (what == "freed-handler") delete order.handler;
}

int main(int argc, char** argv) {
#define CRASH(function) {#function, [](Order* order) -> long { return function(order) + 1; }}
  // clang-format off
  const std::map<std::string_view, long (*)(Order*)> crashes = {
      CRASH(member), CRASH(member_written), CRASH(ship), CRASH(two_calls_down), CRASH(tail_call), CRASH(on_the_stack),
      CRASH(inlined), CRASH(kept_across_calls), CRASH(inner_object), CRASH(chain), CRASH(through_pointer),
      CRASH(first_base), CRASH(second_base), CRASH(nested), CRASH(one_of_two), CRASH(unique),
      CRASH(unique_by_reference), CRASH(shared), CRASH(empty_vector), CRASH(indexed), CRASH(summed), CRASH(list_walk),
      CRASH(in_vector_of_structs), CRASH(local_struct), CRASH(global_struct), CRASH(in_strlen), CRASH(in_strcmp),
      CRASH(in_memcpy), CRASH(freed), CRASH(virtual_call), CRASH(callback), CRASH(callback_passed),
      CRASH(callback_last), CRASH(divisor), CRASH(divisor_passed), CRASH(global), CRASH(global_passed),
      CRASH(global_unique), CRASH(global_of_thread), CRASH(global_callback), CRASH(global_divisor),
      CRASH(global_element), CRASH(callback_element), CRASH(member_element), CRASH(vector_element), CRASH(vector_loop),
      CRASH(vector_of_unique), CRASH(array_element), CRASH(list_element), CRASH(map_element), CRASH(returned),
      CRASH(returned_and_passed), CRASH(returned_unique), CRASH(returned_by_libc), CRASH(returned_by_strchr),
      CRASH(returned_divisor), CRASH(constant), CRASH(constant_two_up), CRASH(constant_wild), CRASH(constant_callback),
      CRASH(constant_divisor), CRASH(either), CRASH(in_union), CRASH(bad_index), CRASH(overrun)};
  // clang-format on
  if (argc < 3) return 2;
  auto* order = new Order;
  spoil(*order, argv[2]);
  return static_cast<int>(crashes.at(argv[1])(order));
}
