// Panics in one way: panics explicit|unwrap|index|fault.

#[inline(never)]
fn explicit(count: usize) -> usize {
    panic!("{} is too few", count)
}

#[inline(never)]
fn unwrap(count: usize) -> usize {
    std::env::args().nth(count + 5).unwrap().len()
}

#[inline(never)]
fn index(count: usize) -> usize {
    vec![1, 2][count..count + 9].len()
}

#[inline(never)]
fn fault(count: usize) -> usize {
    unsafe { std::ptr::read_volatile((count * 8) as *const usize) }
}

fn main() {
    let count = std::env::args().count();
    let result = match std::env::args().nth(1).as_deref() {
        Some("explicit") => explicit(count),
        Some("unwrap") => unwrap(count),
        Some("index") => index(count),
        _ => fault(count),
    };
    println!("{}", result);
}
