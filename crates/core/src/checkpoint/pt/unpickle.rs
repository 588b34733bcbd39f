//! Reads a pickle as plain data. A call is only written down, so no code runs, whatever the class.

use super::damaged;
use crate::Result;
use crate::internal::ensure;
use std::collections::HashMap;

/// A tensor takes about ten.
const MAX_OBJECTS: usize = 1 << 22;
pub(super) const TOO_MANY: &str =
    "it holds too many Python objects; save the model's state_dict() by itself";

/// A place among the objects, which may hold one another many times over, and in circles.
pub(super) type Id = usize;

pub(super) enum Object<'a> {
    /// None, a truth, a float, bytes or a huge integer: nothing that says where a tensor is.
    Other,
    Int(i64),
    Text(&'a str),
    /// A module, and a class or function in it.
    Class(&'a str, &'a str),
    /// The tuple that names a storage in the archive.
    Storage(Id),
    Holder(Box<Holder>),
}

/// A tuple, a list or a dictionary, or an instance of any class, which may be filled as they are.
#[derive(Default)]
pub(super) struct Holder {
    /// What would make it, and the arguments.
    pub call: Option<[Id; 2]>,
    pub items: Vec<Id>,
    pub pairs: Vec<[Id; 2]>,
    pub attributes: Option<Id>,
}

/// The one [`Object::Other`].
const OTHER: Id = 0;

/// All the objects, and the outermost one.
pub(super) fn objects(pickle: &[u8]) -> Result<(Vec<Object<'_>>, Id)> {
    let (objects, stack, marks, memo) =
        (vec![Object::Other], Vec::new(), Vec::new(), HashMap::new());
    let mut machine = Machine { pickle, objects, stack, marks, memo };
    loop {
        ensure!(machine.objects.len() <= MAX_OBJECTS, "{TOO_MANY}");
        match machine.number(1)? as u8 {
            b'.' => return machine.pop().map(|root| (machine.objects, root)),
            code => machine.run(code)?,
        }
    }
}

struct Machine<'a> {
    /// What is left to read.
    pickle: &'a [u8],
    objects: Vec<Object<'a>>,
    stack: Vec<Id>,
    /// How high the stack was at each mark.
    marks: Vec<usize>,
    memo: HashMap<u64, Id>,
}

impl<'a> Machine<'a> {
    /// One instruction of protocols 2 to 5. Python's `pickletools` describes each.
    fn run(&mut self, code: u8) -> Result<()> {
        // The bytes of the number that follows: a value, a length or a place in the memo.
        let operand = self.number(match code {
            0x80 | b'K' | 0x8a | 0x8c | b'C' | b'q' | b'h' => 1,
            b'M' => 2,
            b'J' | 0x8b | b'X' | b'B' | b'r' | b'j' => 4,
            0x95 | b'G' | 0x8d | 0x8e | 0x96 => 8,
            _ => 0,
        })?;
        match code {
            // The protocol and the frames.
            0x80 | 0x95 => {}
            b'(' => self.marks.push(self.stack.len()),
            b'0' => _ = self.pop()?,
            b'1' => _ = self.pop_marked()?,
            b'q' | b'r' => _ = self.memo.insert(operand, self.top()?),
            0x94 => _ = self.memo.insert(self.memo.len() as u64, self.top()?),
            b'h' | b'j' => self.stack.push(*self.memo.get(&operand).ok_or_else(disordered)?),
            b'N' | 0x88 | 0x89 | b'G' => self.stack.push(OTHER),
            b'a' | b'e' | 0x90 => {
                let items = if code == b'a' { self.pop_last(1) } else { self.pop_marked() }?;
                self.holder()?.items.extend(items)
            }
            b's' | b'u' => {
                let items = if code == b's' { self.pop_last(2) } else { self.pop_marked() }?;
                let (pairs, []) = items.as_chunks() else { return Err(disordered()) };
                self.holder()?.pairs.extend(pairs)
            }
            b'b' => {
                let attributes = self.pop()?;
                self.holder()?.attributes = Some(attributes)
            }
            _ => {
                let object = self.make(code, operand)?;
                self.stack.push(self.objects.len());
                self.objects.push(object);
            }
        }
        Ok(())
    }

    fn make(&mut self, code: u8, operand: u64) -> Result<Object<'a>> {
        let holding = |items| Object::Holder(Box::new(Holder { items, ..Holder::default() }));
        Ok(match code {
            b'K' | b'M' | b'J' => Object::Int((operand as i32).into()),
            0x8a | 0x8b => match self.bytes(operand)? {
                digits @ [.., last] if digits.len() <= 8 => {
                    let sign = i64::from(*last as i8) >> 7;
                    Object::Int(
                        digits.iter().rfold(sign, |number, &digit| number << 8 | i64::from(digit)),
                    )
                }
                _ => Object::Other,
            },
            0x8c | b'X' | 0x8d => {
                str::from_utf8(self.bytes(operand)?).map_or(Object::Other, Object::Text)
            }
            b'C' | b'B' | 0x8e | 0x96 => self.bytes(operand).map(|_| Object::Other)?,
            b'c' => Object::Class(self.line()?, self.line()?),
            0x93 => match [self.pop()?, self.pop()?].map(|id| &self.objects[id]) {
                [Object::Text(name), Object::Text(module)] => Object::Class(module, name),
                _ => return Err(disordered()),
            },
            b'Q' => Object::Storage(self.pop()?),
            b')' | b']' | b'}' | 0x8f => holding(Vec::new()),
            0x85..=0x87 => holding(self.pop_last((code - 0x84).into())?),
            b't' | 0x91 => holding(self.pop_marked()?),
            // The last of these has keyword arguments too.
            b'R' | 0x81 | 0x92 => {
                let call = self.pop_last(if code == 0x92 { 3 } else { 2 })?;
                Object::Holder(Box::new(Holder {
                    call: Some([call[0], call[1]]),
                    ..Holder::default()
                }))
            }
            _ => {
                let fault =
                    format!("its pickle has the instruction {code}, of no protocol from 2 to 5");
                return Err(damaged(fault));
            }
        })
    }

    fn bytes(&mut self, len: u64) -> Result<&'a [u8]> {
        let bytes = usize::try_from(len).ok().and_then(|len| self.pickle.split_off(..len));
        bytes.ok_or_else(|| damaged("a value runs past the end of its pickle"))
    }

    /// Without a sign, and with its lowest byte first.
    fn number(&mut self, len: u64) -> Result<u64> {
        Ok(self.bytes(len)?.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    fn line(&mut self) -> Result<&'a str> {
        let len = self.pickle.iter().take_while(|&&byte| byte != b'\n').count();
        str::from_utf8(&self.bytes(len as u64 + 1)?[..len]).map_err(damaged)
    }

    fn top(&self) -> Result<Id> {
        self.stack.last().copied().ok_or_else(disordered)
    }

    fn pop(&mut self) -> Result<Id> {
        self.stack.pop().ok_or_else(disordered)
    }

    fn pop_last(&mut self, count: usize) -> Result<Vec<Id>> {
        let start = self.stack.len().checked_sub(count).ok_or_else(disordered)?;
        Ok(self.stack.split_off(start))
    }

    fn pop_marked(&mut self) -> Result<Vec<Id>> {
        let count = self.marks.pop().and_then(|mark| self.stack.len().checked_sub(mark));
        self.pop_last(count.ok_or_else(disordered)?)
    }

    /// The one on top of the stack.
    fn holder(&mut self) -> Result<&mut Holder> {
        let top = self.top()?;
        match &mut self.objects[top] {
            Object::Holder(holder) => Ok(holder),
            _ => Err(disordered()),
        }
    }
}

fn disordered() -> crate::Error {
    damaged("its pickle asks for an object that is not there")
}
