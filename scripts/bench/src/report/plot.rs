//! Draws each engine's median edges over CPU time as an SVG file, a panel for each pair.

use std::path::Path;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;

use super::figure::engines;
use crate::checkout;
use crate::coverage::checkpoints;
use crate::engine::EngineName;
use crate::race::{Standing, Terms};
use crate::statistics::Spread;

const COLUMNS: usize = 4;
const PANEL: (u32, u32) = (250, 210);
const LEGEND_HEIGHT: u32 = 56;
/// There is no background, and this reads on both white and black.
const INK: RGBColor = RGBColor(128, 128, 128);

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

pub fn write(path: &Path, standings: &[Standing], terms: Terms) -> Result<()> {
    let rows = standings.len().div_ceil(COLUMNS);
    let size = (PANEL.0 * COLUMNS as u32, PANEL.1 * rows as u32 + LEGEND_HEIGHT);
    let mut svg = String::new();
    {
        let root = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        let (top, panels) = root.split_vertically(LEGEND_HEIGHT);
        legend(&top, standings)?;
        for (area, standing) in panels.split_evenly((rows, COLUMNS)).iter().zip(standings) {
            panel(area, standing, terms)?;
        }
        root.present()?;
    }
    checkout::update(path, svg.as_bytes())
}

/// Colours of Okabe and Ito's palette, which people with any colour vision can tell apart.
fn stroke(engine: EngineName) -> ShapeStyle {
    match engine {
        EngineName::Dissent => RGBColor(213, 94, 0).stroke_width(3),
        EngineName::CargoFuzz => RGBColor(0, 114, 178).stroke_width(2),
        EngineName::CargoFuzzVp => RGBColor(86, 180, 233).stroke_width(2),
        EngineName::Afl => RGBColor(0, 158, 115).stroke_width(2),
        EngineName::Honggfuzz => RGBColor(204, 121, 167).stroke_width(2),
    }
}

fn font(size: u32) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK)
}

fn legend(area: &Area, standings: &[Standing]) -> Result<()> {
    let title = "Edges reached over CPU seconds (median of the seeds)";
    area.draw_text(title, &font(20), (12, 8))?;
    for (index, engine) in (0..).zip(engines(standings)) {
        let x = 12 + 160 * index;
        area.draw(&PathElement::new([(x, 41), (x + 24, 41)], stroke(engine)))?;
        area.draw_text(&engine.to_string(), &font(17), (x + 30, 35))?;
    }
    Ok(())
}

fn panel(area: &Area, standing: &Standing, terms: Terms) -> Result<()> {
    let line = |engine| {
        let (samples, end) = (&standing.samples[&engine], terms.of(engine).seconds.into());
        let median = |at| {
            let edges = samples.iter().filter_map(|it| Some(it.curve.as_ref()?.edges_at(at)));
            Some((at, Spread::of(edges)?.median))
        };
        let times = checkpoints().take_while(|&at| at < end).chain([end]);
        (engine, Vec::from_iter(times.filter_map(median)))
    };
    // Backwards, so that dissent's is on top.
    let lines = Vec::from_iter(standing.samples.keys().rev().copied().map(line));
    let most = lines.iter().flat_map(|(_, points)| points).map(|it| it.1).fold(1.0, f64::max);
    let start = checkpoints().next().expect("checkpoints never end");
    let end = f64::from(terms.peers.seconds);
    let ticks = (-1..).map(|power| 10_f64.powi(power)).take_while(|&at| at < end / 2.0);
    let time = (start..end).log_scale().with_key_points(ticks.chain([end]).collect());
    let mut chart = ChartBuilder::on(area)
        .caption(&standing.subject, font(19))
        .margin(8)
        .margin_right(16)
        .x_label_area_size(24)
        .y_label_area_size(46)
        .build_cartesian_2d(time, 0.0..most * 1.05)?;
    chart
        .configure_mesh()
        .axis_style(INK)
        .bold_line_style(INK.mix(0.25))
        .max_light_lines(0)
        .label_style(font(15))
        .y_labels(5)
        .x_label_formatter(&|seconds| format!("{seconds} s"))
        .y_label_formatter(&|edges| format!("{edges:.0}"))
        .draw()?;
    for (engine, points) in lines {
        chart.draw_series(LineSeries::new(points, stroke(engine)))?;
    }
    Ok(())
}
