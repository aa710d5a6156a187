//! Prints the seconds that the sides take on the files of a folder, once those are in memory.

fn main() {
    let files = std::fs::read_dir(std::env::args_os().nth(1).unwrap()).unwrap();
    let inputs = Vec::from_iter(files.map(|file| std::fs::read(file.unwrap().path()).unwrap()));
    let start = std::time::Instant::now();
    inputs.iter().for_each(|input| judge(input));
    println!("{}", start.elapsed().as_secs_f64());
}
