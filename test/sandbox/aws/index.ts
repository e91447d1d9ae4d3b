export { type Moto, startMoto } from './moto.js';
