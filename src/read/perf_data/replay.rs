//! Follows the records in time order, so that each sample meets the mappings of its moment.

use super::builds::hexadecimal;
use super::container::Container;
use crate::read::cursor::Cursor;
use super::names::{Names, Owner};
use super::processes::{Code, Processes};
use crate::native::{Mapping, Outcome, Registers, SavedStack, unwind};
use crate::profile::{Builder, CUT_OFF, Location, Profile, StackId};
use crate::read::input::text;
use crate::read::perf_script::log::{EventId, Hit, Log, MOST_FRAMES};
use crate::read::{Fault, Input, Position};
use foldhash::HashMap;
use linux_perf_data::linux_perf_event_reader::constants::*;
use linux_perf_data::linux_perf_event_reader::{
    AttrFlags, CpuMode, EventRecord, Mmap2FileId, PerfEventAttr, RawData, RawEventRecord, RecordType,
    SampleFormat, SampleRecord, SamplingPolicy,
};
use linux_perf_data::{PerfFileReader, PerfFileRecord};
use std::io::Read;

pub fn read(input: &mut Input) -> Result<Profile, Fault> {
    let wanted = input.event;
    let Container { features, event_names, mut records } = Container::open(input)?;
    if let Some(other) =
        features.architecture().filter(|name| name.replace("arm64", "aarch64") != std::env::consts::ARCH)
    {
        return Err(Fault::new(format!("it was recorded on another type of processor, {other:?}")));
    }
    let mut replay = Replay { build_ids: features.build_ids(), ..Replay::default() };
    replay.names.kernel.release = features.kernel_release();
    replay.run(&mut records, &event_names).map_err(|fault| fault.at(Position::Byte(records.offset)))?;

    let Replay { mut builder, log, names, lost, command, .. } = replay;
    builder.capture.whole_run = command == Command::Ended;
    if records.is_cut_short {
        builder
            .capture
            .warn("the file is cut short, as when perf is killed, so samples and build ids may be missing");
    }
    if lost > 0 {
        builder
            .capture
            .warn(format!("perf lost {lost} records. Record with a lower rate (-F) or more pages (-m)"));
    }
    names.report(&mut builder.capture);
    log.finish(wanted, &mut builder)?;
    Ok(builder.finish())
}

#[derive(Default)]
struct Replay {
    builder: Builder,
    log: Log,
    processes: Processes,
    names: Names,
    build_ids: HashMap<String, Vec<u8>>,
    command: Command,
    lost: u64,
    /// The current sample's addresses, innermost first.
    kernel_addresses: Vec<u64>,
    user_addresses: Vec<u64>,
}

/// The command that perf started, if it followed one.
#[derive(Default, PartialEq)]
enum Command {
    #[default]
    None,
    Awaited,
    Running(i32),
    Ended,
}

struct Event {
    id: EventId,
    /// For samples that do not state theirs.
    period: Option<u64>,
    most_frames: usize,
}

impl Replay {
    fn run(&mut self, records: impl Read, event_names: &[String]) -> Result<(), Fault> {
        let PerfFileReader { mut perf_file, mut record_iter } =
            PerfFileReader::parse_pipe(records).map_err(Fault::new)?;
        let described = perf_file.event_attributes().iter().zip(event_names);
        let events: Vec<_> =
            described.map(|(event, name)| self.event(&event.attr, name)).collect::<Result<_, _>>()?;
        while let Some(record) = record_iter.next_record(&mut perf_file).map_err(Fault::new)? {
            if let PerfFileRecord::EventRecord { attr_index, record } = record {
                self.apply(parse(&record)?, &events[attr_index]);
            }
        }
        Ok(())
    }

    fn event(&mut self, attributes: &PerfEventAttr, name: &str) -> Result<Event, Fault> {
        // linux-perf-data 0.13 misplaces every field after the counters' values.
        if attributes.sample_format.contains(SampleFormat::READ) {
            return Err(Fault::new("its samples carry the values of counters, as after `-e {...}:S`"));
        }
        if attributes.flags.contains(AttrFlags::ENABLE_ON_EXEC) {
            self.command = Command::Awaited;
        }
        let period = match attributes.sampling_policy {
            SamplingPolicy::Period(period) => Some(period.get()),
            _ => None,
        };
        let most_frames =
            Some(attributes.sample_max_stack.into()).filter(|&most| most > 0).unwrap_or(MOST_FRAMES);
        Ok(Event { id: self.log.event(name), period, most_frames })
    }

    fn apply(&mut self, record: EventRecord, event: &Event) {
        const EXECUTABLE: u32 = 4;
        match record {
            EventRecord::Sample(sample) => self.sample(&sample, event),
            EventRecord::Mmap(map) if map.is_executable => {
                self.map(map.pid, [map.address, map.length, map.page_offset], map.path, None);
            }
            EventRecord::Mmap2(map) if map.protection & EXECUTABLE != 0 || map.pid < 0 => {
                let build_id = if let Mmap2FileId::BuildId(id) = &map.file_id { Some(&id[..]) } else { None };
                self.map(map.pid, [map.address, map.length, map.page_offset], map.path, build_id);
            }
            EventRecord::Comm(comm) => {
                self.processes.rename(comm.tid, text(&comm.name.as_slice()).into_owned());
                if comm.is_execve {
                    self.processes.exec(comm.pid);
                }
                if comm.is_execve && self.command == Command::Awaited {
                    self.command = Command::Running(comm.pid);
                }
            }
            EventRecord::Fork(fork) => self.processes.fork((fork.ppid, fork.ptid), (fork.pid, fork.tid)),
            EventRecord::Exit(exit) if self.command == Command::Running(exit.tid) => {
                self.command = Command::Ended
            }
            EventRecord::Lost(lost) => self.lost = self.lost.saturating_add(lost.count),
            _ => {}
        }
    }

    fn map(
        &mut self,
        pid: i32,
        [start, length, file_offset]: [u64; 3],
        path: RawData,
        build_id: Option<&[u8]>,
    ) {
        let path = &*text(&path.as_slice()).into_owned();
        if let Some(symbol) = path.strip_prefix("[kernel.kallsyms]") {
            self.names.kernel.anchor = Some((symbol.to_owned(), file_offset));
        } else if pid >= 0 {
            let is_generated =
                ["//anon", "[anon", "[heap", "[stack", "/memfd:", "/dev/zero", "/anon_hugepage"];
            let build_id = build_id.or(self.build_ids.get(path).map(Vec::as_slice)).map(hexadecimal);
            let is_file = !is_generated.iter().any(|start| path.starts_with(start));
            let (module, binary) = is_file.then(|| self.names.module(path, build_id)).unzip();
            let mapping =
                Mapping { range: start..start.saturating_add(length), file_offset, binary: binary.flatten() };
            self.processes.map(pid, mapping, module);
        }
    }

    fn sample(&mut self, sample: &SampleRecord, event: &Event) {
        let (pid, tid) = (sample.pid.unwrap_or(-1), sample.tid.unwrap_or(-1));
        let code = self.processes.code(pid);
        let mut stack = StackId::EMPTY;
        if self.collect_addresses(sample, &code, event) != Outcome::Whole {
            stack = self.builder.stacks.push(stack, self.builder.frames.intern(Location::named(CUT_OFF)));
        }
        let user = self.user_addresses.iter().rev().map(|&address| code.owner(pid, address));
        for (owner, address) in
            user.chain(self.kernel_addresses.iter().rev().map(|&address| (Owner::Kernel, address)))
        {
            stack = self.names.push(stack, owner, address, &mut self.builder);
        }
        let thread = self.processes.thread(pid, tid, &mut self.log, &mut self.builder);
        let time = sample.timestamp.map(|nanoseconds| nanoseconds as f64 / 1e9);
        self.log.push(event.id, Hit { stack, thread, time, period: sample.period.or(event.period) });
    }

    fn collect_addresses(&mut self, sample: &SampleRecord, code: &Code, event: &Event) -> Outcome {
        self.kernel_addresses.clear();
        self.user_addresses.clear();
        self.collect_chain(sample);
        let mut outcome = match self.kernel_addresses.len() + self.user_addresses.len() {
            depth if depth >= event.most_frames => Outcome::CutOff,
            _ => Outcome::Whole,
        };
        if let (Some(registers), Some((stack, used)), []) =
            (registers(sample), sample.user_stack, &*self.user_addresses)
        {
            let bytes = stack.as_slice();
            let mut memory =
                SavedStack { start: registers.sp, bytes: &bytes[..bytes.len().min(used as usize)] };
            outcome = unwind(&code.space, registers, &mut memory, &mut self.user_addresses);
        }
        if self.kernel_addresses.is_empty() && sample.cpu_mode == CpuMode::Kernel {
            self.kernel_addresses.extend(sample.ip);
        } else if self.kernel_addresses.is_empty() && self.user_addresses.is_empty() {
            self.user_addresses.extend(sample.ip);
        }
        outcome
    }

    /// The kernel's own walk: for each mode a marker, the interrupted address, and return addresses.
    fn collect_chain(&mut self, sample: &SampleRecord) {
        let Some(chain) = sample.callchain else { return };
        let (mut mode, mut is_return) = (PERF_CONTEXT_USER, false);
        for entry in (0..chain.len()).filter_map(|index| chain.get(index)).filter(|&entry| entry > 0) {
            if entry >= PERF_CONTEXT_MAX {
                (mode, is_return) = (entry, false);
                continue;
            }
            // A return address can belong to the line after the call.
            let address = entry - u64::from(std::mem::replace(&mut is_return, true));
            match mode {
                PERF_CONTEXT_KERNEL => self.kernel_addresses.push(address),
                PERF_CONTEXT_USER => self.user_addresses.push(address),
                _ => {}
            }
        }
    }
}

fn parse<'a>(record: &RawEventRecord<'a>) -> Result<EventRecord<'a>, Fault> {
    const BUILD_ID_LENGTH_OFFSET: usize = 32;
    // The parser asserts that this cannot be.
    let has_overlong_id = record.record_type == RecordType::MMAP2
        && record.misc & PERF_RECORD_MISC_MMAP_BUILD_ID != 0
        && record.data.as_slice().get(BUILD_ID_LENGTH_OFFSET).is_some_and(|&length| length > 20);
    let parsed = (!has_overlong_id && !has_overlong_chain(record)).then(|| record.parse().ok()).flatten();
    parsed.ok_or_else(|| {
        Fault::new("a record before this point is damaged").next_step("Copy or record it again.")
    })
}

/// The parser multiplies a call chain's length before it checks it, which can overflow.
fn has_overlong_chain(record: &RawEventRecord) -> bool {
    use SampleFormat as Field;
    let fields = record.parse_info.sample_format;
    let earlier = Field::IDENTIFIER | Field::IP | Field::TID | Field::TIME | Field::ADDR | Field::ID;
    let earlier = fields & (earlier | Field::STREAM_ID | Field::CPU | Field::PERIOD);
    let length = || Cursor(record.data.as_slice().get(8 * earlier.bits().count_ones() as usize..)?).u64();
    record.record_type == RecordType::SAMPLE
        && fields.contains(Field::CALLCHAIN)
        && length().is_some_and(|length| length > record.data.len() as u64)
}

fn registers(sample: &SampleRecord) -> Option<Registers> {
    let get = |register| sample.user_regs.as_ref()?.get(register);
    Some(if cfg!(target_arch = "aarch64") {
        let (fp, lr) = (get(PERF_REG_ARM64_X29), get(PERF_REG_ARM64_LR));
        Registers { pc: get(PERF_REG_ARM64_PC)?, sp: get(PERF_REG_ARM64_SP)?, fp, lr }
    } else {
        Registers { pc: get(PERF_REG_X86_IP)?, sp: get(PERF_REG_X86_SP)?, fp: get(PERF_REG_X86_BP), lr: None }
    })
}
