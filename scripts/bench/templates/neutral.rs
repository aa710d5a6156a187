//! Prints the number of edges and then, after each file that is named, how many have been reached.
//! A file is a list of inputs, each after its length as four little-endian bytes.

use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};

/// Room for any input that an engine ran on the usual 8 MiB.
const STACK: usize = 256 << 20;

static FLAGS: AtomicPtr<u8> = AtomicPtr::new(std::ptr::null_mut());
static EDGES: AtomicUsize = AtomicUsize::new(0);

#[unsafe(no_mangle)]
extern "C" fn __sanitizer_cov_bool_flag_init(start: *mut u8, end: *mut u8) {
    FLAGS.store(start, Relaxed);
    EDGES.store(end.addr() - start.addr(), Relaxed);
}

fn main() {
    std::thread::Builder::new().stack_size(STACK).spawn(count).unwrap().join().unwrap();
}

fn count() {
    let mut reached = vec![0; EDGES.load(Relaxed)];
    println!("{}", reached.len());
    for path in std::env::args_os().skip(1) {
        let file = std::fs::read(path).unwrap();
        let (mut rest, mut inputs) = (&file[..], Vec::new());
        while let Some((length, tail)) = rest.split_first_chunk() {
            let input;
            (input, rest) = tail.split_at(u32::from_le_bytes(*length) as usize);
            inputs.push(input);
        }
        replay(&inputs, &mut reached);
        println!("{}", reached.iter().filter(|flag| **flag != 0).count());
    }
}

/// The flags are live only in here, which leaves the rest of this file out of the count.
#[inline(never)]
fn replay(inputs: &[&[u8]], reached: &mut [u8]) {
    let flags = FLAGS.load(Relaxed);
    // SAFETY: `reached` is as long as the flags, and no other thread is running.
    unsafe { flags.copy_from(reached.as_ptr(), reached.len()) };
    inputs.iter().copied().for_each(std::hint::black_box(judge as fn(&[u8])));
    // SAFETY: as above.
    unsafe { flags.copy_to(reached.as_mut_ptr(), reached.len()) };
}
