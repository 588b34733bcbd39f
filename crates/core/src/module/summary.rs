//! The printed summary of a module.

use super::visitor::Entry;

pub(super) fn table(entries: impl Iterator<Item = Entry>) -> String {
    let mut rows = vec![["name", "shape", "count", ""].map(String::from)];
    let (mut total, mut trainable) = (0, 0);
    for Entry { name, tensor, is_buffer } in entries {
        let count = tensor.elem_count();
        let note = match (is_buffer, tensor.is_frozen()) {
            (true, _) => "buffer",
            (false, true) => "frozen",
            (false, false) => "",
        };
        total += if is_buffer { 0 } else { count };
        trainable += if note.is_empty() { count } else { 0 };
        rows.push([name, format!("{:?}", tensor.dims()), count.to_string(), note.into()]);
    }
    let [a, b, c] =
        [0, 1, 2].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let line = |[name, shape, count, note]: &[String; 4]| {
        format!("{name:a$}  {shape:b$}  {count:>c$}  {note}").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect::<String>()
        + &format!("{total} parameters, {trainable} trainable")
}
