//! Where the user is, and what each action does to that.

use super::keys::{self, Action};
use super::marks::Marks;
use super::screens::{self, Material, Screen, Table};
use super::sheet::{PLAIN, Sheet};
use super::study::{Studies, Study};
use super::visit::Visit;
use crate::analysis::{Query, Site, Target, View};
use crate::profile::Profile;
use crate::select::{QueryError, Scope};
use crate::source::Sources;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use std::path::PathBuf;
use std::rc::Rc;

/// Why the terminal is to be given back.
#[derive(Debug, PartialEq)]
pub enum Exit {
    Quit,
    /// A file below the source root, and a line in it.
    Edit(PathBuf, u32),
}

pub struct Browser<'p> {
    pub study: Rc<Study<'p>>,
    pub sources: Sources<'p>,
    pub marks: Marks<'p>,
    pub visit: Visit,
    /// Whether keys go into the search.
    pub is_typing: bool,
    /// Shown in place of the hints until the next key.
    pub message: Option<String>,
    history: Vec<Visit>,
    studies: Studies<'p>,
}

impl<'p> Browser<'p> {
    /// Opens on the fix list or, with the fix list behind it, on whatever else the query asks for.
    pub fn new(profile: &'p Profile, query: &Query) -> Result<Self, QueryError> {
        let study = Rc::new(Study::new(profile, query.clone())?);
        let focus = query.focus.as_ref().map(|text| Target::parse(&study.counts, text)).transpose()?;
        let sites = focus.map(|target| study.sites_of(&target)).unwrap_or_default();
        let mut browser = Browser {
            sources: Sources::new(profile, query.source_root.as_deref()),
            marks: Marks::of_query(&study)?,
            visit: Visit::new(Screen::Fixes),
            is_typing: false,
            message: None,
            history: Vec::new(),
            studies: Studies::new(study.clone()),
            study,
        };
        browser.go(match query.view {
            View::Samples => Screen::Samples { sites, index: 0 },
            _ if !sites.is_empty() => Screen::Butterfly(sites),
            View::Sites => Screen::Table(Table::default()),
            View::Functions => Screen::Table(Table { by_function: true, ..Table::default() }),
            View::Threads => Screen::Threads,
            _ if !query.what_if.is_empty() => Screen::WhatIf,
            _ => Screen::Fixes,
        })?;
        Ok(browser)
    }

    pub fn press(&mut self, key: KeyEvent) -> Option<Exit> {
        self.message = None;
        if self.is_typing && self.type_into_search(key) {
            return None;
        }
        self.refresh();
        self.apply(keys::action(key)?).unwrap_or_else(|error| {
            self.message = Some(error.to_string());
            None
        })
    }

    /// Makes the current sheet again, if anything that it shows has changed.
    pub fn refresh(&mut self) {
        if self.visit.is_stale {
            let sheet = self.sheet_of(&self.visit.screen.clone()).unwrap_or_else(|error| {
                let mut sheet = Sheet::new(&self.visit.sheet.title);
                sheet.prose(&error.to_string(), PLAIN);
                sheet
            });
            self.visit.show(sheet);
        }
    }

    /// Selects the samples for the likeliest next scope, which is the slower half of changing to it.
    pub fn look_ahead(&mut self) {
        let scope = self.visit.choice().map_or_else(|| self.other_code(), |choice| choice.alone.clone());
        // A fault is reported if the user does choose that scope.
        let _ = self.studies.with_scope(scope);
    }

    fn other_code(&self) -> Scope {
        let scope = &self.study.query.scope;
        Scope { all_code: !scope.all_code, ..scope.clone() }
    }

    fn apply(&mut self, action: Action) -> Result<Option<Exit>, QueryError> {
        match action {
            Action::Quit => return Ok(Some(Exit::Quit)),
            Action::Edit => return self.edit().map(Some),
            Action::Move(entries) => self.move_cursor(entries),
            Action::Scroll(lines) => self.visit.source_shift += lines,
            Action::Back => self.back(),
            Action::Open => self.open()?,
            Action::Climb(way) => {
                let site = screens::neighbour(&self.study, &self.selected()?[0], way)?;
                self.go(Screen::Butterfly(vec![site]))?
            }
            Action::Home => {
                if let Some(first) = std::mem::take(&mut self.history).into_iter().next() {
                    self.visit = first;
                }
            }
            Action::List => self.go(Screen::Table(Table::default()))?,
            Action::Threads => self.go(Screen::Threads)?,
            Action::WhatIf => self.go(Screen::WhatIf)?,
            Action::Help if self.visit.screen == Screen::Help => self.back(),
            Action::Help => self.go(Screen::Help)?,
            Action::Search => {
                if !matches!(self.visit.screen, Screen::Table(_)) {
                    self.go(Screen::Table(Table { by_function: true, ..Table::default() }))?;
                }
                self.is_typing = true;
            }
            Action::SwitchGrain => self.switch_grain()?,
            Action::SwitchCode => self.choose(self.other_code())?,
            Action::Samples => self
                .go(Screen::Samples { sites: self.visit.site().cloned().into_iter().collect(), index: 0 })?,
            Action::Turn(samples) => {
                if let Screen::Samples { sites, index } = self.visit.screen.clone() {
                    self.visit = Visit::new(Screen::Samples { sites, index: index + samples });
                }
            }
            Action::Mark => self.mark()?,
            Action::ClearMarks => {
                self.marks = Marks::default();
                self.invalidate(|screen| *screen == Screen::WhatIf);
            }
        }
        Ok(None)
    }

    fn sheet_of(&mut self, screen: &Screen) -> Result<Sheet, QueryError> {
        screen.sheet(
            &Material { study: &self.study, marks: &self.marks, sources: &self.sources },
            &mut self.studies,
        )
    }

    /// A screen that cannot be shown leaves the user where they were.
    fn go(&mut self, screen: Screen) -> Result<(), QueryError> {
        if screen != self.visit.screen {
            let sheet = self.sheet_of(&screen)?;
            self.history.push(std::mem::replace(&mut self.visit, Visit::new(screen)));
            self.visit.show(sheet);
        }
        Ok(())
    }

    fn back(&mut self) {
        match self.history.pop() {
            Some(visit) => self.visit = visit,
            None => self.message = Some("This is the first screen. Press q to quit.".into()),
        }
    }

    fn invalidate(&mut self, is_affected: impl Fn(&Screen) -> bool) {
        for visit in self.history.iter_mut().chain([&mut self.visit]) {
            visit.is_stale |= is_affected(&visit.screen);
        }
    }

    /// The selected site, and those that are marked along with it.
    fn selected(&self) -> Result<Vec<Site>, QueryError> {
        let sites = self.visit.entry().map(|entry| entry.sites.clone()).filter(|sites| !sites.is_empty());
        sites.ok_or_else(|| QueryError::Unanswerable("Select a line first.".into()))
    }

    fn move_cursor(&mut self, entries: isize) {
        let visit = &mut self.visit;
        (visit.cursor, visit.source_shift) = (visit.sheet.step(visit.cursor, entries), 0);
        if let Screen::Table(table) = &mut visit.screen
            && visit.sheet.is_cut_short
            && visit.cursor + 1 == visit.sheet.rows.len()
        {
            table.more_pages += 1;
            visit.is_stale = true;
        }
    }

    fn open(&mut self) -> Result<(), QueryError> {
        match self.visit.choice() {
            Some(choice) => self.choose(choice.alone.clone()).map(|()| self.back()),
            None => self.go(Screen::Butterfly(self.selected()?[..1].to_vec())),
        }
    }

    fn mark(&mut self) -> Result<(), QueryError> {
        if let Some(choice) = self.visit.choice() {
            return self.choose(choice.toggled.clone());
        }
        let sites = self.selected()?;
        self.marks.toggle(&self.study, &sites)?;
        self.invalidate(|screen| *screen == Screen::WhatIf);
        Ok(())
    }

    fn choose(&mut self, scope: Scope) -> Result<(), QueryError> {
        self.study = self.studies.with_scope(scope)?;
        self.marks.recount(&self.study);
        self.invalidate(|_| true);
        Ok(())
    }

    fn switch_grain(&mut self) -> Result<(), QueryError> {
        match self.visit.screen.clone() {
            Screen::Table(Table { by_function, search, .. }) => {
                self.visit =
                    Visit::new(Screen::Table(Table { by_function: !by_function, search, more_pages: 0 }));
                Ok(())
            }
            Screen::Butterfly(_) | Screen::Samples { .. } => {
                let other = self.study.other_grain(&self.selected()?[0]);
                let other = other.ok_or_else(|| QueryError::Unanswerable("It has no sites.".into()))?;
                self.go(Screen::Butterfly(vec![other]))
            }
            _ => self.go(Screen::Table(Table { by_function: true, ..Table::default() })),
        }
    }

    fn edit(&self) -> Result<Exit, QueryError> {
        let refusal = |text: String| QueryError::Unanswerable(text);
        let (file, line) = self
            .study
            .file_and_line(&self.selected()?[0])
            .ok_or_else(|| refusal("The profile names no file for it.".into()))?;
        let found = self.sources.file(&file);
        let found =
            found.ok_or_else(|| refusal(format!("Not below the source root (see --source-root): {file}")))?;
        Ok(Exit::Edit(found.path.clone(), line))
    }

    /// Whether the key was used up. Any key that is not text ends the typing.
    fn type_into_search(&mut self, key: KeyEvent) -> bool {
        let Screen::Table(mut table) = self.visit.screen.clone() else { return false };
        match key.code {
            KeyCode::Char(character) if key.modifiers != KeyModifiers::CONTROL => {
                table.search.push(character)
            }
            KeyCode::Backspace => _ = table.search.pop(),
            KeyCode::Esc => (table.search, self.is_typing) = (String::new(), false),
            code => {
                self.is_typing = false;
                return code == KeyCode::Enter;
            }
        }
        self.visit = Visit::new(Screen::Table(Table { more_pages: 0, ..table }));
        true
    }
}
