// One bug in each function. The first argument names the function to run.

fn opaque<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}

#[inline(never)]
fn require_session(session: Option<u32>) -> u32 {
    session.expect("the session must exist")
}

#[inline(never)]
fn nth_weight(weights: &[u32], n: usize) -> u32 {
    weights[n]
}

#[inline(never)]
fn reject_frame(length: usize) -> u32 {
    if length > 0 {
        panic!("a frame of {} bytes is too long", length);
    }
    1
}

#[inline(never)]
fn give_up_early(stage: usize) -> u32 {
    if stage > 0 {
        panic!("this stage is not written yet");
    }
    2
}

#[inline(never)]
fn peek_register(address: usize) -> u32 {
    unsafe { std::ptr::read_volatile(address as *const u32) }
}

#[inline(never)]
fn count_down(depth: u64) -> u64 {
    let frame = opaque([depth; 16]);
    if depth == u64::MAX { 0 } else { count_down(depth + 1) + opaque(&frame)[2] }
}

#[inline(never)]
fn reserve_arena(size: usize) -> u32 {
    let arena: Vec<u8> = Vec::with_capacity(size);
    opaque(arena.as_ptr()) as u32
}

fn main() {
    let result = match std::env::args().nth(1).unwrap().as_str() {
        "require_session" => require_session(opaque(None)),
        "nth_weight" => nth_weight(opaque(&[4, 5][..]), opaque(9)),
        "reject_frame" => reject_frame(opaque(70000)),
        "give_up_early" => give_up_early(opaque(1)),
        "peek_register" => peek_register(opaque(24)),
        "count_down" => count_down(opaque(0)) as u32,
        "reserve_arena" => reserve_arena(opaque(1 << 46)),
        _ => 0,
    };
    std::process::exit(result as i32);
}
