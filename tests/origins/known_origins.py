"""The crashes of tests/programs/origins.cpp, and the true origin of each."""

from dataclasses import dataclass

from tests.support.other_cpus import build_aarch64


@dataclass(frozen=True)
class Known:
    function: str
    spoiled: str
    kind: str
    name: str
    # The function that read, set or received the value, if it is not the one above.
    reader: str = None

    @property
    def arguments(self):
        return [self.function, self.spoiled or "nothing"]

    @property
    def label(self):
        return ".".join(self.arguments)

    def is_answer(self, origin):
        found = origin["kind"], origin["name"], origin["function"]
        return found == (self.kind, self.name, self.reader or self.function)


CUSTOMER = ("member", "Order::customer")
KNOWN = [Known(*row) for row in [
    *[(function, "customer", *CUSTOMER) for function in [
        "member", "member_written", "ship", "two_calls_down", "on_the_stack", "inlined", "kept_across_calls",
        "inner_object"]],
    *[(function, spoiled, *CUSTOMER) for function in ["member", "ship"] for spoiled in ["wild", "poison", "flipped"]],
    ("tail_call", "customer", *CUSTOMER, "relay_by_tail_call"),
    ("chain", "customer", *CUSTOMER),
    ("chain", "address", "member", "Customer::address"),
    ("through_pointer", "address", "member", "Customer::address", "zip_of"),
    ("first_base", "author", "member", "Record::author"),
    ("second_base", "auditor", "member", "Audited::auditor"),
    ("nested", "recipient", "member", "shipping::Label::recipient"),
    ("nested", "text", "member", "shipping::Label::recipient"),
    ("one_of_two", "payer", "member", "Order::payer"),
    ("unique", "owner", "member", "Order::owner"),
    ("unique_by_reference", "owner", "member", "Order::owner", "tier_by_reference"),
    ("shared", "agent", "member", "Order::agent"),
    ("empty_vector", "", "member", "Order::history"),
    ("indexed", "counts", "member", "Order::counts"),
    ("summed", "counts", "member", "Order::counts"),
    ("list_walk", "", "member", "Node::next"),
    ("in_vector_of_structs", "buyer", "member", "Line::buyer"),
    ("local_struct", "", "member", "Settings::admin"),
    ("global_struct", "", "member", "Settings::admin"),
    ("in_strlen", "note", "member", "Order::note"),
    ("in_strcmp", "note", "member", "Order::note"),
    ("in_memcpy", "buffer", "member", "Order::buffer"),
    ("freed", "freed", "member", "Node::next"),
    ("virtual_call", "handler", "member", "Order::handler"),
    ("virtual_call", "freed-handler", "member", "Order::handler"),
    *[(function, spoiled, "member", "Order::callback") for function in ["callback", "callback_passed", "callback_last"]
      for spoiled in ["callback", "wild-callback"]],
    ("divisor", "parcels", "member", "Order::parcels"),
    ("divisor_passed", "parcels", "member", "Order::parcels"),

    ("global", "", "global", "current_customer"),
    ("global_passed", "", "global", "billing::payee"),
    ("global_unique", "", "global", "default_customer"),
    ("global_of_thread", "", "global", "session_customer"),
    ("global_callback", "", "global", "shutdown_hook"),
    ("global_divisor", "", "global", "shard_count"),

    ("global_element", "", "element", "regulars"),
    ("callback_element", "", "element", "operations"),
    ("member_element", "watcher", "element", "Order::watchers"),
    ("vector_element", "contact", "element", "Order::contacts"),
    ("vector_loop", "contact", "element", "Order::contacts"),
    ("vector_of_unique", "guest", "element", "Order::guests"),
    ("array_element", "signer", "element", "Order::signers"),
    ("list_element", "queue", "element", "Order::queue"),
    ("map_element", "", "element", "Order::by_id"),

    ("returned", "", "returned", "find_customer"),
    ("returned_and_passed", "", "returned", "find_customer"),
    ("returned_unique", "", "returned", "load_customer"),
    ("returned_by_libc", "", "returned", "getenv"),
    ("returned_by_strchr", "", "returned", "strchr"),
    ("returned_divisor", "", "returned", "count_shards"),

    *[(function, "", "constant", function) for function in ["constant", "constant_two_up", "constant_wild",
                                                            "constant_callback", "constant_divisor"]],
]]

# The dump cannot show these origins, or no pointer was bad at its source.
UNKNOWABLE = [["in_union", "target"], ["bad_index", "nothing"], ["overrun", "nothing"]]


def build(programs, compiler, *flags):
    if compiler == "aarch64":
        return build_aarch64(programs, "origins.cpp", *flags)
    return programs.build("origins.cpp", *flags, compiler=compiler)
