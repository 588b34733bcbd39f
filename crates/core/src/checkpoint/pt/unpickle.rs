//! Runs Candle's unpickler an instruction at a time, and keeps it from those that it would panic on,
//! and from trees too large or deep to hold.

use super::damaged;
use crate::Result;
use crate::candle::pickle::{Object, OpCode, Stack};
use crate::internal::{bail, ensure};
use std::collections::BTreeMap;

/// The most objects that are visited or copied on the way. A tensor takes about 200.
const MAX_WORK: usize = 1 << 23;
const MAX_DEPTH: usize = 200;

pub(super) fn tree(mut pickle: &[u8]) -> Result<Object> {
    if let [0x80, protocol @ 4..=u8::MAX, ..] = pickle {
        bail!(
            "it was saved with pickle protocol {protocol}; torch.save it again without pickle_protocol"
        )
    }
    let (mut stack, mut work) = (Stack::empty(), 0);
    // For each place on the stack, the instruction that last put its object in the memo.
    let mut memoised = BTreeMap::new();
    loop {
        let (before, code) = (pickle, run(&mut stack, &mut pickle)?);
        if code == OpCode::Stop {
            return stack.finalize().map_err(damaged);
        }
        let (Some(top), place) = (stack.stack().last(), stack.stack().len()) else { continue };
        weigh(top, 0, &mut work)?;
        match code {
            OpCode::BinPut | OpCode::LongBinPut => drop(memoised.insert(place, before)),
            // The memo holds a copy, so a container that is used twice would be empty the second time.
            OpCode::Append | OpCode::Appends | OpCode::SetItem | OpCode::SetItems => {
                if let Some(mut put) = memoised.get(&place).copied() {
                    stack.read(&mut put).map_err(damaged)?;
                }
            }
            _ => drop(memoised.remove(&place)),
        }
    }
}

/// Runs the next instruction, and returns which it was.
fn run(stack: &mut Stack, pickle: &mut &[u8]) -> Result<OpCode> {
    let (&byte, operand) = pickle.split_first().ok_or_else(|| damaged("its pickle has no end"))?;
    let code = OpCode::try_from(byte)
        .map_err(|_| damaged(format!("its pickle has the unknown instruction {byte}")))?;
    match (&code, operand) {
        // An integer past 64 bits, such as NumPy's random state, is no part of a tensor.
        (OpCode::Long1, &[len @ 9..=u8::MAX, ref digits @ ..]) => {
            *pickle = digits.get(len.into()..).unwrap_or_default();
            stack.read(&mut &[OpCode::None as u8][..])
        }
        (OpCode::BinUnicode, &[a, b, c, d, ref text @ ..])
            if u32::from_le_bytes([a, b, c, d]) as usize > text.len() =>
        {
            return Err(damaged("a text runs past the end of its pickle"));
        }
        _ => stack.read(pickle),
    }
    .map_err(damaged)?;
    Ok(code)
}

fn weigh(object: &Object, depth: usize, work: &mut usize) -> Result<()> {
    *work += 1 + match object {
        Object::Unicode(text) => text.len(),
        Object::Class { module_name, class_name } => module_name.len() + class_name.len(),
        _ => 0,
    } / size_of::<Object>();
    ensure!(
        *work <= MAX_WORK && depth <= MAX_DEPTH,
        "it holds too many Python objects, or nests them more than {MAX_DEPTH} deep; save the model's state_dict() by itself"
    );
    parts(object).try_for_each(|part| weigh(part, depth + 1, work))
}

/// The objects directly within `object`.
pub(super) fn parts(object: &Object) -> Box<dyn Iterator<Item = &Object> + '_> {
    match object {
        Object::Tuple(items) | Object::List(items) => Box::new(items.iter()),
        Object::Dict(pairs) => Box::new(pairs.iter().flat_map(|(key, value)| [key, value])),
        Object::Reduce { callable, args } | Object::Build { callable, args } => {
            Box::new([&**callable, &**args].into_iter())
        }
        Object::PersistentLoad(id) => Box::new(std::iter::once(&**id)),
        _ => Box::new(std::iter::empty()),
    }
}
